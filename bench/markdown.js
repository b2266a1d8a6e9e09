// markdown [--pages DIR]: the Quick Read on the box, beside miniflare's own Quick Action on the same Chromium build.
import { parseArgs } from 'node:util';
import { main } from '../scripts/problem.js';
import { fillBrowserCache } from '../scripts/serve/binding.js';
import { chromiumLauncher, startStack, tempDir } from '../tests/support/index.js';
import { judge, median, printTable, rested, show, sideBySide, sum } from './figures.js';
import { generatedPages, savedPages, sealed } from './pages.js';
import { words, wordsFound } from './race/text.js';
import { startTwin } from './twin.js';

const MIN_SPEED_UP = 2;
const ROUNDS = 3;
/** The most that the operation gives. The Quick Action's text is cut to the same, as it is on its way to an agent. */
const MAX_CHARS = 50_000;

const QUICK_ACTION = {
  name: 'quick-action',
  browserRendering: { binding: 'BROWSER' },
  script: `export default { fetch: async (request, env) => env.BROWSER.quickAction('markdown', await request.json()) }`,
};

/** A link's address is no part of the text, and must not pass for it. @param {string} markdown */
const prose = (markdown) => markdown.slice(0, MAX_CHARS).replace(/\]\([^)\s]*/g, ']');

await main(async () => {
  const { values } = parseArgs({ options: { pages: { type: 'string' } } });
  const pages = values.pages ? savedPages(values.pages) : generatedPages();
  process.env.XDG_CACHE_HOME = fillBrowserCache(tempDir(), chromiumLauncher());
  await using stack = await startStack({ workers: [QUICK_ACTION] });
  const [agent, quickAction] = [stack.agent(), await stack.miniflare.getWorker(QUICK_ACTION.name)];

  /** @type {string[][]} */
  const articles = [];
  {
    await using twin = await startTwin(Number(stack.box?.pid));
    const tab = await twin.newPage();
    for (const { html, article = html } of pages) {
      await tab.goto(stack.site.page(sealed(article)));
      articles.push(words(await tab.evaluate('document.body.innerText')));
    }
  }

  /** @type {((url: string) => Promise<string>)[]} */
  const readers = [
    async (url) => {
      const response = await quickAction.fetch('http://a/', {
        method: 'POST',
        body: JSON.stringify({ url, cacheTTL: 0 }),
      });
      return /** @type {{result: string}} */ (await response.json()).result;
    },
    async (url) => (await agent.call({ kind: 'markdown', input: { url, maxChars: MAX_CHARS } })).text,
  ];
  for (const read of readers) await read(stack.site.page('A warm-up'));

  /** @type {{name: string, figures: number[]}[]} */
  const rows = [];
  for (const [index, { name, html }] of pages.entries()) {
    const url = stack.site.page(sealed(html));
    const texts = readers.map(() => '');
    const ways = readers.map((read, way) => () => rested(async () => (texts[way] = await read(url))));
    const times = (await sideBySide(ROUNDS, ways, 0)).map(median);
    const kept = texts.map((text) => (100 * wordsFound(articles[index], prose(text))) / articles[index].length);
    rows.push({ name, figures: [...times, ...kept] });
  }
  const means = rows[0].figures.map((_, column) => sum(rows.map(({ figures }) => figures[column])) / rows.length);
  printTable([
    ['page', 'Quick Action, ms', 'ours, ms', 'Quick Action, % kept', 'ours, % kept'],
    ...rows.map(({ name, figures }) => [name, ...figures]),
    ['mean', ...means],
  ]);
  const [theirMs, ourMs, theirShare, ourShare] = means;
  judge(
    theirMs >= MIN_SPEED_UP * ourMs,
    `${MIN_SPEED_UP}x as fast as the Quick Action (${(theirMs / ourMs).toFixed(2)}x)`,
  );
  judge(ourShare >= theirShare, `it keeps as much of the articles (${show(ourShare)}% and ${show(theirShare)}%)`);
});
