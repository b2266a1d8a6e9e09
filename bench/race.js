// race [--pages DIR] [--heats NAME,...] [--chart FILE] [DRIVER...]: oyster-browser beside three peers, through MCP, on the same pages.
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { main, Problem } from '../scripts/problem.js';
import { connectCdp, startChromium, startSite } from '../tests/support/index.js';
import { barChart } from './chart.js';
import { judge, printTable } from './figures.js';
import { generatedPages, savedPages, sealed } from './pages.js';
import { HEATS } from './race/heats.js';
import { words } from './race/text.js';
import { inTurns } from './race/turns.js';

/** @typedef {import('./race/heats.js').Race} Race */
/** @typedef {import('./race/heats.js').Figures} Figures */

const OURS = 'oyster-browser';
const FLOOR = 'floor';
const DRIVERS = [OURS, 'playwright-mcp', 'devtools-mcp', 'agent-browser', FLOOR];
const COVERAGE = 'coverage %';
const PAGE_TOKENS = 'snapshot tokens, all pages';
const MIN_COVERAGE = 98;
/** A peer that shows less of the pages' words than this has not earned its lower token count. */
const MIN_PEER_COVERAGE = 95;

/** How many times better than the best peer we mean to be. Other rows are only shown. @type {Figures} */
const TARGETS = {
  'open ms': 2,
  'snapshot ms, all pages': 2,
  'snapshot ms, median page': 2,
  [PAGE_TOKENS]: 1.6,
  'interactive ms, all pages': 2,
  'small step ms': 2,
  'small step tokens': 2,
  'large step ms': 2,
  'large step tokens': 2,
  'form ms': 2,
  'form tokens': 2,
  'screenshot ms': 1,
  'tool list tokens': 1,
};

const CHARTED = ['open ms', 'snapshot ms, median page', 'small step ms', 'large step ms', 'form ms', PAGE_TOKENS];

/**
 * Serves the pages, and finds the words that a person would see on each.
 * @param {Race['site']} site
 * @param {import('./pages.js').Page[]} pages
 */
async function publish(site, pages) {
  const chromium = await startChromium();
  const tab = await (await connectCdp(chromium.endpoint)).newPage();
  const published = [];
  for (const { html } of pages) {
    const url = site.page(sealed(html));
    await tab.goto(url);
    published.push({ html, url, words: words(await tab.evaluate('document.body.innerText')) });
  }
  await chromium.stop();
  return published;
}

/**
 * A heat that fails leaves its rows empty, and the driver is replaced.
 * @param {string[]} names
 * @param {Pick<Race, 'site' | 'pages'>} course
 * @param {typeof HEATS} heats
 */
async function measure(names, course, heats) {
  /** @type {Record<string, Figures>} */
  const results = Object.fromEntries(names.map((name) => [name, {}]));
  /** @type {Map<string, Race['driver']>} */
  const running = new Map();

  /** @type {(name: string, heat: (typeof HEATS)[number], giveWay: Race['giveWay']) => Promise<void>} */
  async function run(name, heat, giveWay) {
    const { start } = await import(`./race/drivers/${name}.js`);
    /** @type {Race['driver']} */
    const driver = running.get(name) ?? (await start(course.site.hosts));
    try {
      if (!running.has(name)) await driver.begin(course.site.page('Start'));
      const figures = Object.entries(await heat({ ...course, driver, giveWay }));
      for (const [row, figure] of figures) if (name !== FLOOR || / ms\b/.test(row)) results[name][row] = figure;
      running.set(name, driver);
    } catch (error) {
      console.error(`  ${name} failed: ${String(error).replace(/\s+/g, ' ').slice(0, 300)}`);
      await driver.stop();
      running.delete(name);
    }
  }

  for (const heat of heats) {
    console.error(heat.name);
    await inTurns(names.map((name) => (giveWay) => run(name, heat, giveWay)));
  }
  for (const driver of running.values()) await driver.stop();
  return results;
}

/** @type {(results: Record<string, Figures>, isWhole: boolean) => void} */
function report(results, isWhole) {
  const { [OURS]: ours, [FLOOR]: _floor, ...peers } = results;
  /** The best peer's figure over ours. @param {string} row */
  function lead(row) {
    const rivals = Object.values(peers).filter(
      (peer) => peer[row] > 0 && (row !== PAGE_TOKENS || peer[COVERAGE] >= MIN_PEER_COVERAGE),
    );
    return row !== COVERAGE && rivals.length > 0 && ours?.[row]
      ? Math.min(...rivals.map((peer) => peer[row])) / ours[row]
      : undefined;
  }
  const rows = new Set([...Object.values(results).flatMap(Object.keys), ...(isWhole ? Object.keys(TARGETS) : [])]);
  printTable([
    ['median', ...Object.keys(results), 'best peer / ours', 'target'],
    ...[...rows].map((row) => [
      row,
      ...Object.values(results).map((figures) => figures[row]),
      lead(row)?.toFixed(2),
      TARGETS[row],
    ]),
  ]);
  if (!ours || !isWhole) return;
  judge(ours[COVERAGE] >= MIN_COVERAGE, `snapshots hold ${MIN_COVERAGE}% of the pages' words`);
  for (const [row, target] of Object.entries(TARGETS)) {
    const ratio = lead(row);
    if (ratio || !(row in ours)) judge((ratio ?? 0) >= target, `${row}: ${target}x the best peer`);
  }
}

/** @param {Record<string, Figures>} results */
function chart({ [FLOOR]: _floor, ...results }) {
  /** @type {(row: string) => [string, number][]} */
  const bars = (row) =>
    Object.entries(results).flatMap(([name, figures]) => (row in figures ? [[name, figures[row]]] : []));
  return barChart(
    CHARTED.map((row) => [row, bars(row)]),
    OURS,
  );
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { pages: { type: 'string' }, heats: { type: 'string' }, chart: { type: 'string' } },
  });
  const heats = HEATS.filter(({ name }) => values.heats?.split(',').includes(name) ?? true);
  if (heats.length === 0) throw new Problem(`The heats are ${HEATS.map(({ name }) => name).join(', ')}.`);
  if (!positionals.every((name) => DRIVERS.includes(name))) throw new Problem(`The drivers are ${DRIVERS.join(', ')}.`);
  const site = await startSite();
  const pages = await publish(site, values.pages ? savedPages(values.pages) : generatedPages());
  const results = await measure(positionals.length > 0 ? positionals : DRIVERS, { site, pages }, heats);
  site.stop();
  report(results, !values.heats);
  if (values.chart) writeFileSync(values.chart, chart(results));
});
