// Compares the role and name of all that can be acted on with Chromium's own accessibility tree.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { connectCdp, startChromium, startSite } from '../tests/support/index.js';
import { judge, printTable, sum } from './figures.js';
import { generatedPages, savedPages, sealed } from './pages.js';

const TARGET_PERCENT = 98;
const ACTIONABLE = new Set(
  `button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio radio searchbox slider spinbutton switch
  tab textbox treeitem`.split(/\s+/),
);
/** Chromium's own roles, by the ARIA role that a snapshot gives them. */
const ALIASES = new Map([
  ['DisclosureTriangle', 'button'],
  ...['doc-backlink', 'doc-biblioref', 'doc-glossref', 'doc-noteref'].map(
    (role) => /** @type {const} */ ([role, 'link']),
  ),
]);

const { values } = parseArgs({ options: { pages: { type: 'string' }, verbose: { type: 'boolean' } } });
const pages = values.pages ? savedPages(values.pages) : generatedPages();
const entry = join(import.meta.dirname, '../src/page/inside/script/main.js');
const [script] = (await build({ entryPoints: [entry], bundle: true, write: false })).outputFiles;

const site = await startSite();
const chromium = await startChromium();
const cdp = await connectCdp(chromium.endpoint);
const tab = await cdp.newPage();

/** @type {(role: string, name: string) => string} */
const spell = (role, name) => `${ALIASES.get(role) ?? role} "${name.replace(/\s+/g, ' ').trim()}"`;

/** What a snapshot calls each element, by the debugger's id for it. */
async function ourNames() {
  const { frameTree } = await tab.send('Page.getFrameTree');
  const { executionContextId } = await tab.send('Page.createIsolatedWorld', { frameId: frameTree.frame.id });
  /** @type {(expression: string, options?: object) => Promise<any>} */
  const evaluate = async (expression, options) =>
    (await tab.send('Runtime.evaluate', { expression, contextId: executionContextId, awaitPromise: true, ...options }))
      .result;
  await evaluate(script.text);
  /** @type {{thing?: {role: string, name: string, n?: number}}[]} */
  const pieces = JSON.parse((await evaluate('oyster.answer("look", null, Infinity)')).value).Ok.pieces;
  const things = pieces.flatMap(({ thing }) => (thing?.n ? [thing] : []));
  const elements = `${JSON.stringify(things.map(({ n }) => n))}.map(oyster.element)`;
  const nodes = (await evaluate(elements, { serializationOptions: { serialization: 'deep' } })).deepSerializedValue
    .value;
  return new Map(things.map(({ role, name }, index) => [nodes[index].value.backendNodeId, spell(role, name)]));
}

/** @type {{name: string, agree: number, differ: number, unlisted: number}[]} */
const rows = [];
for (const page of pages) {
  await tab.goto(site.page(sealed(page.html)));
  const ours = await ourNames();
  const counts = { agree: 0, differ: 0, unlisted: 0 };
  for (const { ignored, role, name, backendDOMNodeId } of (await tab.send('Accessibility.getFullAXTree')).nodes) {
    if (ignored || !ACTIONABLE.has(ALIASES.get(role.value) ?? role.value)) continue;
    const [theirs, mine] = [spell(role.value, name?.value ?? ''), ours.get(backendDOMNodeId)];
    counts[mine === theirs ? 'agree' : mine ? 'differ' : 'unlisted']++;
    if (values.verbose && mine !== theirs) console.log(`${page.name}: Chromium ${theirs}, snapshot ${mine ?? 'none'}`);
  }
  rows.push({ name: page.name, ...counts });
}
cdp.close();
site.stop();
await chromium.stop();

const [agree, differ, unlisted] = /** @type {const} */ (['agree', 'differ', 'unlisted']).map((key) =>
  sum(rows.map((row) => row[key])),
);
printTable([
  ['page', 'agree', 'differ', 'not in the snapshot'],
  ...rows.map((row) => [row.name, row.agree, row.differ, row.unlisted]),
  ['all', agree, differ, unlisted],
]);
const percent = (100 * agree) / (agree + differ + unlisted);
judge(percent >= TARGET_PERCENT, `role and name agree for ${percent.toFixed(1)}% (at least ${TARGET_PERCENT}%)`);
