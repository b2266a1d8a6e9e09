// operations [--seconds N] [--no-peer] [WORD...]: every operation through each door, beside raw CDP and a peer.
import { parseArgs } from 'node:util';
import { main, Problem } from '../scripts/problem.js';
import { startStack } from '../tests/support/index.js';
import { judge, median, percentile, printTable, show, sideBySide } from './figures.js';
import { listen } from './operations/checked.js';
import { boundWorker, buildLibraryDoor, GRANTS, httpDoor, libraryDoor, mcpDoor } from './operations/doors.js';
import { allJobs } from './operations/jobs.js';
import { openTab } from './operations/raw.js';
import { start as startPeer } from './race/drivers/agent-browser.js';
import { startTwin } from './twin.js';

/** @typedef {{name: string, calls: number, times: Record<string, number[]>}} Row */

const RAW = 'raw CDP';
const UNCHECKED = 'unchecked';
const PEER = 'agent-browser';
const DOORS = ['HTTP', 'MCP', 'binding', 'library'];
/** What a call may add, and the one job in which a call is all that is added. */
const MAX_ADDED_MS = { median: 2, p99: 10 };
const BARE_CALL = 'click a point';
/** It is given this many times as long, so that its 99th percentile means something. */
const BARE_CALL_SHARE = 8;
const MAX_RATIO = 1.3;
const ROUNDS = { least: 7, most: 500 };
const COOKIES = 100;
/** So that the first jobs do not pay for compiling the Worker's code. */
const WARM_UP_CALLS = 300;

/**
 * As many rounds as fit in the time, going by a first one.
 * @param {Record<string, () => Promise<number | undefined>>} offered
 * @param {number} seconds
 * @param {number} most
 */
async function race(offered, seconds, most) {
  const began = performance.now();
  /** @type {[string, () => Promise<any>][]} */
  const ways = [];
  for (const [name, way] of Object.entries(offered)) if ((await way()) !== undefined) ways.push([name, way]);
  const rounds = Math.max(ROUNDS.least, Math.min(most, Math.floor((1000 * seconds) / (performance.now() - began))));
  const times = await sideBySide(
    rounds,
    ways.map(([, way]) => way),
    Math.floor(rounds / 10),
  );
  return Object.fromEntries(ways.map(([name], index) => [name, times[index]]));
}

/** @param {number[]} times */
const p99 = (times) => percentile(times, 0.99);

/** @param {Row[]} rows */
function report(rows) {
  const columns = [UNCHECKED, RAW, ...DOORS, PEER];
  /** @param {number[] | undefined} times */
  const cell = (times) => times && `${show(median(times))} / ${show(p99(times))}`;
  /** @type {(row: Row, twin?: number[]) => boolean} */
  const isWithin = ({ times, calls }, twin = times[RAW]) =>
    median(times.HTTP) <= MAX_RATIO * median(twin) + calls * MAX_ADDED_MS.median;
  printTable([
    ['median / p99, ms', 'rounds', ...columns, 'target'],
    ...rows.map((row) => [
      row.name,
      row.times.HTTP.length,
      ...columns.map((column) => cell(row.times[column])),
      row.times[RAW] && (isWithin(row) ? 'met' : 'missed'),
    ]),
  ]);
  const { times } = rows.find(({ name }) => name === BARE_CALL) ?? {};
  for (const [figure, of] of times
    ? /** @type {const} */ ([
        ['median', median],
        ['p99', p99],
      ])
    : []) {
    const added = of(times?.HTTP ?? []) - of(times?.[RAW] ?? []);
    judge(
      added <= MAX_ADDED_MS[figure],
      `a call adds at most ${MAX_ADDED_MS[figure]} ms at the ${figure} (${show(added)})`,
    );
  }
  const judged = rows.filter((row) => row.times[RAW]);
  const met = judged.filter((row) => isWithin(row)).length;
  const target = `each is within ${MAX_RATIO}x of raw CDP plus ${MAX_ADDED_MS.median} ms a call`;
  judge(met === judged.length, `${target} (${met} of ${judged.length})`);
  console.log(`Against the unchecked twins: ${judged.filter((row) => isWithin(row, row.times[UNCHECKED])).length}`);
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    allowNegative: true,
    options: { seconds: { type: 'string', default: '2' }, peer: { type: 'boolean', default: true } },
  });
  const [program, bound] = [await buildLibraryDoor(), await boundWorker()];
  await using started = new AsyncDisposableStack();
  const env = { OYSTER_CALLS_PER_SECOND: 100_000 };
  const stack = started.use(await startStack({ env, model: true, workers: [bound.worker] }));
  const twin = started.use(await startTwin(Number(stack.box?.pid)));
  const peer = values.peer ? started.adopt(await startPeer(), ({ stop }) => stop()) : undefined;

  const cookies = Array.from({ length: COOKIES }, (_, index) => ({ name: `c${index}`, value: 'v'.repeat(40) }));
  const signIn = stack.site.page(
    `<script>${cookies.map(({ name, value }) => `document.cookie = '${name}=${value}';`).join('')}</script>`,
  );
  const profile = { name: GRANTS.profiles[0], cookies: cookies.map((cookie) => ({ ...cookie, url: signIn })) };
  const jobs = allJobs(stack.site, profile).filter(
    ({ name }) => positionals.length === 0 || positionals.some((word) => name.includes(word)),
  );
  if (jobs.length === 0) throw new Problem('No job has any of those words in its name.');

  const [tab, checkedTab] = [await openTab(twin, jobs[0].url), await openTab(twin, jobs[0].url)];
  await listen(checkedTab);
  const leases = [];
  for (const door of [httpDoor(stack), mcpDoor(stack), bound.door, libraryDoor(stack, program)]) {
    started.defer(door.stop);
    await door.call({
      kind: 'close',
      leaseId: (await door.call({ kind: 'open', url: signIn, profile: profile.name })).leaseId,
    });
    const { leaseId } = await door.call({ kind: 'open', url: jobs[0].url, dialogs: 'ask' });
    for (let calls = 0; calls < WARM_UP_CALLS; calls++) await door.call({ kind: 'press', leaseId, key: 'Shift' });
    leases.push({ ...door, leaseId, act: (/** @type {object} */ fields) => door.call({ leaseId, ...fields }) });
  }

  const rows = [];
  for (const job of jobs) {
    console.error(job.name);
    const navigations = leases.map(({ act }) => act({ kind: 'navigate', url: job.url }));
    await Promise.all([
      tab.goto(job.url),
      checkedTab.goto(job.url),
      job.peer && peer?.navigate(job.url),
      ...navigations,
    ]);
    const ways = {
      [UNCHECKED]: async () => job.checked && job.raw?.(tab),
      [RAW]: async () => (job.checked ? job.checked(checkedTab) : job.raw?.(tab)),
      ...Object.fromEntries(leases.map((lease, index) => [DOORS[index], () => job.ours(lease)])),
      [PEER]: async () => peer && job.peer?.(peer.call),
    };
    const seconds = Number(values.seconds) * (job.name === BARE_CALL ? BARE_CALL_SHARE : 1);
    rows.push({
      name: job.name,
      calls: job.calls ?? 1,
      times: await race(ways, seconds, job.maxRounds ?? ROUNDS.most),
    });
  }
  report(rows);
});
