// The live view: how soon a member's input shows in the console, and how much being watched slows an agent.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startPeople } from '../tests/console/person.js';
import { connectViewer } from '../tests/console/viewer.js';
import { startStack, until } from '../tests/support/index.js';
import { judge, median, percentile, printTable, show, sideBySide, timed } from './figures.js';
import { generatedPages } from './pages.js';
import { plainClient } from './plain-client.js';

const MAX_INPUT_MS = 100;
const MAX_SLOWDOWN = 1.2;
/** Quick typing, with pauses of every length up to that between two clicks. */
const GAPS_MS = { least: 40, most: 400 };
/** Steps in a row. Together they span several pictures. */
const RUN = 40;

/** Each click or key turns the lamp from black to white or back. */
const CONTROLS = `<div id="lamp" style="position: fixed; inset: 0 auto auto 0; width: 200px; height: 60px; background: black"></div>
  <input style="position: fixed; inset: 60px auto auto 0" aria-label="Note">
  <script>onmousedown = onkeydown = () => void (lamp.style.background = lamp.style.background === 'black' ? 'white' : 'black')</script>`;

/** In the console: from the input event's own time to the first frame that is drawn with the lamp changed. */
const STOPWATCH = `{
  const probe = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const { transferFromImageBitmap } = ImageBitmapRenderingContext.prototype;
  let [isLit, began, finish] = [false, 0, () => {}];
  for (const type of ['mousedown', 'keydown']) {
    addEventListener(type, (event) => {
      began = event.timeStamp;
      globalThis.lap = new Promise((resolve) => (finish = resolve));
    }, true);
  }
  ImageBitmapRenderingContext.prototype.transferFromImageBitmap = function (bitmap) {
    probe.drawImage(bitmap, 100, 30, 1, 1, 0, 0, 1, 1);
    transferFromImageBitmap.call(this, bitmap);
    if (isLit !== (isLit = probe.getImageData(0, 0, 1, 1).data[0] > 127)) {
      requestAnimationFrame(() => finish(performance.now() - began));
    }
  };
}`;

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '200' } } });
const rounds = Number(values.rounds);

await using stack = await startStack({ env: { OYSTER_CALLS_PER_SECOND: 100_000 } });
const agent = stack.agent();
const member = stack.member(agent.teamId);
using client = plainClient(stack.url);
const url = stack.site.page(generatedPages()[0].html.replace('<body>', `<body>${CONTROLS}`));
const { leaseId } = await client.call(agent.token, { kind: 'open', url });

async function timeInputs() {
  await using people = await startPeople(stack);
  const person = await people.watch(member.token);
  await person.takeOver();
  await person.seesColour('000', 100, 30);
  await person.evaluate(STOPWATCH);
  const point = await person.onPage(100, 30);
  const inputs = [() => person.clickAt(point), () => person.key('a')];
  const ways = inputs.map((input) => async () => {
    await sleep(GAPS_MS.least + Math.random() * (GAPS_MS.most - GAPS_MS.least));
    await input();
    return person.evaluate('lap');
  });
  const times = await sideBySide(rounds, ways);
  await person.done();
  return times;
}

/** Every one of these runs changes the picture, so a watcher always has something to be sent. */
const STEPS = [
  { kind: 'click', x: 100, y: 30, observe: true },
  { kind: 'fill', selector: '[aria-label=Note]', value: 'A few words' },
  { kind: 'press', key: 'Backspace' },
  { kind: 'snapshot' },
];

/** The mean time of a step. */
async function work() {
  const ms = await timed(async () => {
    for (let step = 0; step < RUN; step++) await client.call(agent.token, { leaseId, ...STEPS[step % STEPS.length] });
  });
  return ms / RUN;
}

/** The viewer only acknowledges, since a console would be decoding on another machine. */
async function workWatched() {
  using viewer = await connectViewer(stack, member, { teamId: agent.teamId, leaseId });
  await until(() => viewer.heard.picture.length, { everyMs: 5 });
  const ms = await work();
  pictures += viewer.heard.picture.length - 1;
  return ms;
}

const [clicks, keys] = await timeInputs();
printTable([
  ['Input, until it shows in the console (ms)', 'median', '95th percentile'],
  ['click', median(clicks), percentile(clicks, 0.95)],
  ['key', median(keys), percentile(keys, 0.95)],
]);

let pictures = 0;
const [alone, watched] = (await sideBySide(Math.ceil(rounds / 10), [work, workWatched])).map(median);
assert.ok(pictures > 0, 'the watcher saw nothing of the work');
printTable([
  ['An agent’s step (ms)', 'alone', 'watched', 'ratio'],
  ['click, fill, press and snapshot', alone, watched, (watched / alone).toFixed(2)],
]);

const slowest = percentile([...clicks, ...keys], 0.95);
judge(slowest <= MAX_INPUT_MS, `95% of inputs show within ${MAX_INPUT_MS} ms (${show(slowest)})`);
judge(watched <= MAX_SLOWDOWN * alone, `being watched slows a step by at most ${MAX_SLOWDOWN} times`);
