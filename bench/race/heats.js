// The race's measurements. Each checks that the work was really done. Times are of the calls alone.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, sum } from '../figures.js';
import { sealed } from '../pages.js';
import { joined, refOf } from './driver.js';
import { tokens, wordsFound } from './text.js';

/**
 * @typedef {Record<string, number>} Figures
 * @typedef {import('./driver.js').Answer} Answer
 * @typedef {object} Race
 * @property {import('./driver.js').Driver} driver
 * @property {Awaited<ReturnType<typeof import('../../tests/support/site.js').startSite>>} site
 * @property {{html: string, url: string, words: string[]}[]} pages
 * @property {() => Promise<void>} giveWay Lets every other driver have a turn.
 */

const SMALL =
  '<!doctype html><title>Harbour</title><body><h1>Harbour</h1><p>Boats leave hourly. <a href="#times">Times</a></p>';

const STAMP = `<div><button id="bench-stamp">Stamp ticket</button><p id="bench-note">No stamps yet</p></div>
<script nonce="bench">
  let stamps = 0;
  document.getElementById('bench-stamp').onclick = () => {
    document.getElementById('bench-note').textContent = 'Stamp ' + ++stamps + ' recorded';
  };
</script>`;

/** @type {[role: string, name: string, value: string | true, html: string][]} */
const FIELDS = [
  ['textbox', 'Given name', 'Ines', '<input>'],
  ['textbox', 'Family name', 'Varga', '<input>'],
  ['textbox', 'Email', 'ines@example.com', '<input type="email">'],
  ['textbox', 'Phone', '555 0142', '<input type="tel">'],
  ['textbox', 'Street', '12 Quay Road', '<input>'],
  ['textbox', 'Town', 'Falmouth', '<input>'],
  ['textbox', 'Remarks', 'A window seat, please', '<textarea></textarea>'],
  ['combobox', 'Deck', 'Upper', '<select><option>Lower<option>Main<option>Upper</select>'],
  ['radio', 'Return trip', true, '<input type="radio">'],
  ['checkbox', 'Bring a bicycle', true, '<input type="checkbox">'],
];
const FORM = `<!doctype html><title>Book</title><h1>Book a crossing</h1><form method="post" action="/book">
  ${FIELDS.map(([, name, , html]) => `<p><label>${name} ${html.replace('>', ` name="${name}">`)}</label></p>`).join('')}
  <button>Book</button></form>`;

/** @type {(sets: Figures[], pick: (values: number[]) => number) => Figures} */
const combine = (sets, pick) =>
  Object.fromEntries(Object.keys(sets[0]).map((key) => [key, pick(sets.map((set) => set[key]))]));

/** @type {(label: string, answer: Answer) => Figures} */
const cost = (label, { ms, calls, text }) => ({
  [`${label} ms`]: ms,
  [`${label} calls`]: calls,
  [`${label} tokens`]: tokens(text),
});

/**
 * The median of each figure over `times` runs, after one to warm up.
 * @param {Race['giveWay']} giveWay
 * @param {number} times
 * @param {() => Promise<Figures>} once
 */
async function medians(giveWay, times, once) {
  const runs = [];
  while (runs.length <= times) runs.push(await giveWay().then(once));
  return combine(runs.slice(1), median);
}

/**
 * Adds to an action's answer the further looks that it takes to see `text`.
 * @param {Race['driver']} driver
 * @param {Answer} answer
 * @param {string} text
 */
async function see(driver, answer, text) {
  for (let looks = 0; !answer.text.includes(text); looks++) {
    assert.ok(looks < 5, `never showed "${text}"`);
    answer = joined(answer, await driver.snapshot());
  }
  return answer;
}

/** @param {Race} race */
async function read({ driver, pages, giveWay }) {
  /** @param {() => Promise<Answer>} look */
  async function readAll(look) {
    const each = [];
    for (const page of pages) {
      each.push(
        await medians(giveWay, 3, async () => {
          const loaded = await driver.navigate(page.url);
          const { ms, text } = await look();
          return { ms, withLoad: loaded.ms + ms, tokens: tokens(text), found: wordsFound(page.words, text) };
        }),
      );
    }
    return { all: combine(each, sum), middle: combine(each, median) };
  }
  const full = await readAll(driver.snapshot);
  const brief = driver.interactive && (await readAll(driver.interactive));
  return {
    'navigate + snapshot ms, all pages': full.all.withLoad,
    'snapshot ms, all pages': full.all.ms,
    'snapshot ms, median page': full.middle.ms,
    'snapshot tokens, all pages': full.all.tokens,
    'coverage %': (100 * full.all.found) / sum(pages.map((page) => page.words.length)),
    ...(brief && { 'interactive ms, all pages': brief.all.ms, 'interactive tokens, all pages': brief.all.tokens }),
  };
}

/**
 * A driver with several ways to step gets its best on each figure.
 * @param {Race} race
 * @param {string} label
 * @param {string} html
 */
async function step({ driver, site, giveWay }, label, html) {
  await driver.navigate(site.page(sealed(html.replace(/<body[^>]*>/i, (tag) => tag + STAMP))));
  const ref = refOf(driver, (await (driver.watch ?? driver.snapshot)()).text, 'button', 'Stamp ticket');
  const ways = [];
  let stamps = 0;
  for (const way of driver.steps) {
    ways.push(
      await medians(giveWay, 5, async () =>
        cost(label, await see(driver, await way(ref), `Stamp ${++stamps} recorded`)),
      ),
    );
  }
  return combine(ways, (values) => Math.min(...values));
}

/** @param {Race} race */
const smallStep = (race) => step(race, 'small step', SMALL);

/** @param {Race} race */
const largeStep = (race) =>
  step(race, 'large step', race.pages.map(({ html }) => html).sort((a, b) => b.length - a.length)[0]);

/** From the URL to the confirmation. @param {Race} race */
function form({ driver, site, giveWay }) {
  const url = site.page(FORM);
  site.route('/book', '<!doctype html><title>Thanks</title><p>Your crossing is booked</p>');
  const expected = Object.fromEntries(FIELDS.map(([, name, value]) => [name, value === true ? 'on' : value]));
  return medians(giveWay, 5, async () => {
    const earlier = site.hits('/book').length;
    let seen = await driver.navigate(url);
    if (!seen.text.includes('button "Book"')) seen = joined(seen, await (driver.interactive ?? driver.snapshot)());
    const fields = FIELDS.map(([role, name, value]) => ({ role, value, ref: refOf(driver, seen.text, role, name) }));
    const submitted = await driver.submit(fields, refOf(driver, seen.text, 'button', 'Book'));
    const confirmed = await see(driver, submitted, 'Your crossing is booked');
    const posted = site
      .hits('/book')
      .slice(earlier)
      .map(({ body }) => Object.fromEntries(new URLSearchParams(body)));
    assert.deepEqual(posted, [expected]);
    return cost('form', joined(seen, confirmed));
  });
}

/** @param {Race} race */
async function screenshot({ driver, site, giveWay }) {
  await driver.navigate(site.page(FORM));
  return medians(giveWay, 9, async () => {
    const { ms, hasImage, text } = await driver.screenshot();
    assert.ok(hasImage || /\.(png|jpe?g)\b/.test(text), 'it gave neither an image nor a file');
    return { 'screenshot ms': ms };
  });
}

/** @param {Race} race */
async function toolList({ driver }) {
  const tools = await driver.tools();
  return { tools: tools.length, 'tool list tokens': tokens(JSON.stringify(tools)) };
}

/** @param {Race} race */
function open({ driver, site, giveWay }) {
  const headers = { 'content-type': 'text/html', 'cache-control': 'no-store', 'set-cookie': 'seen=1' };
  const url = site.page((_, response) => response.writeHead(200, headers).end(SMALL));
  let opens = 0;
  return medians(giveWay, 7, async () => {
    await sleep(1000);
    const { ms } = await driver.open(url);
    const visits = site.hits(new URL(url).pathname);
    assert.ok(visits.length >= ++opens && !visits.some((visit) => visit.headers.cookie), 'the session was not fresh');
    await driver.close();
    return { 'open ms': ms };
  });
}

/** `open` is last, as it leaves the session that the others share. @type {((race: Race) => Promise<Figures>)[]} */
export const HEATS = [read, smallStep, largeStep, form, screenshot, toolList, open];
