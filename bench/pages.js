// Pages to measure on: generated ones, the same on every run, or a folder of saved ones.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Problem } from '../scripts/problem.js';
import { seededDraws } from './figures.js';

/** @typedef {{name: string, html: string, article?: string}} Page `article` is the part of it that a reader wants. */

const WORDS = `the of and a to in is for with on that by as from at harbour tide ferry keel anchor channel estuary pilot
  cargo vessel shore current beacon mooring passage weather season market timber granite station northern early later
  between against several records council survey opened carried measured repaired crossing lighthouse`.split(/\s+/);

/** @returns {Page[]} Smallest first. */
export function generatedPages() {
  const below = seededDraws();
  /** @type {(count: number, make: (index: number) => string, between?: string) => string} */
  const many = (count, make, between = '') => Array.from({ length: count }, (_, index) => make(index)).join(between);
  const words = (/** @type {number} */ count) => many(count, () => WORDS[below(WORDS.length)], ' ');
  const link = () => `<a href="/wiki/${words(2).replace(' ', '_')}">${words(1 + below(3))}</a>`;
  const paragraph = () => `<p>${many(3, () => `${words(8 + below(20))} ${link()} <em>${words(2)}</em>.`, ' ')}</p>`;
  const section = () => `<section><h2>${words(4)}</h2>${many(4, paragraph)}</section>`;
  const row = () => `<tr><th>${link()}</th>${many(5, () => `<td>${below(100_000)}</td>`)}<td>${words(4)}</td></tr>`;
  const card = () => `<li><div><div><img alt="${words(2)}"><h3>${link()}</h3></div><div><span>${words(12)}</span>
    <label>Quantity <select>${many(4, (index) => `<option>${index + 1}`)}</select></label><button>Add</button></div></div></li>`;
  const menu = () =>
    `<nav><ul>${many(20, () => `<li>${link()}</li>`)}</ul><ul hidden>${many(30, () => `<li>${link()}</li>`)}</ul></nav>`;

  const bodies = {
    note: many(3, section),
    article: many(25, section),
    shop: `<form><input type="search" aria-label="Search"></form><ul>${many(200, card)}</ul>`,
    table: `<table><tr>${many(7, () => `<th>${words(1)}</th>`)}</tr>${many(600, row)}</table>`,
    encyclopedia: many(250, section),
  };
  return Object.entries(bodies).map(([name, body]) => ({
    name,
    html: `<!doctype html><title>${name}</title><body>${menu()}<main><h1>${words(5)}</h1>${body}</main><footer>${paragraph()}</footer>`,
  }));
}

/**
 * Every NAME.html in a folder. NAME.expected.html, as in Readability's test pages, is its article.
 * @param {string} folder
 * @returns {Page[]}
 */
export function savedPages(folder) {
  const files = readdirSync(folder).filter((file) => /(?<!\.expected)\.html$/.test(file));
  if (files.length === 0) throw new Problem(`${folder} has no .html files.`);
  return files.sort().map((file) => {
    const name = basename(file, '.html');
    const expected = join(folder, `${name}.expected.html`);
    const article = existsSync(expected) ? readFileSync(expected, 'utf8') : undefined;
    return { name, html: readFileSync(join(folder, file), 'utf8'), article };
  });
}

/**
 * Serves a page so that it loads nothing, and runs only scripts with `nonce="bench"`.
 * @param {string} html
 * @returns {import('../tests/support/site.js').Handler}
 */
export function sealed(html) {
  // The policy would leave a `javascript:` frame loading for ever, a stall that the real page does not have.
  const body = html.replace(/(<iframe[^>]*\s)src=(["']javascript:)/gi, '$1data-src=$2');
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'cache-control': 'no-store',
    'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'nonce-bench'",
    'x-dns-prefetch-control': 'off',
  };
  return (_, response) => response.writeHead(200, headers).end(body);
}
