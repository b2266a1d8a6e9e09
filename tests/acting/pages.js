// One stack and one lease for a test file, and a short way to try a page on them.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { startStack } from '../support/index.js';

/** Gives a page `log(what)`, so that a test judges by what the page saw and not by what the call claims. */
const LOG = `<meta id="log" content="[]"><script>{
  const meta = document.getElementById('log'), set = meta.setAttribute.bind(meta), encode = JSON.stringify;
  let all = '';
  window.log = (what) => { set('content', '[' + (all += (all && ',') + encode(what)) + ']'); };
}</script>`;

/** Long enough to look at an obstacle a few times on a busy machine. */
export const BRIEFLY = { timeoutMs: 1500 };

export const button = (name, attributes = '') => `<button ${attributes} onclick="log('${name}')">${name}</button>`;

export const refsIn = (text) => [...text.matchAll(/\[([a-z]+\d+[a-z]*)\]/g)].map((match) => match[1]);

export function refOf(text, thing) {
  assert.ok(text.includes(thing), `no ${thing} in:\n${text}`);
  return refsIn(text.slice(text.indexOf(thing)))[0];
}

export async function startPages() {
  const stack = await startStack();
  after(() => stack.stop());
  const { site } = stack;
  const serve = (html) => site.page(`<!doctype html><title>Test</title>${LOG}${html}`);
  const shared = await stack.agent().open(serve(''), { dialogs: 'ask', popups: 'report' });

  async function visit(html, lease = shared) {
    await lease.call({ kind: 'navigate', url: serve(html) });
    const look = async (fields) => (await lease.call({ kind: 'snapshot', ...fields })).tree;
    const tree = await look();
    /** A string is the start of a snapshot's line for a thing. */
    const aim = (target) => (typeof target === 'string' ? { ref: refOf(tree, target) } : target);
    return {
      lease,
      tree,
      look,
      /** The snapshot less its title, URL and refs. */
      body: tree
        .split('\n')
        .slice(2)
        .join('\n')
        .replace(/ \[[a-z]+\d+\]/g, ''),
      act: async (kind, target, fields) =>
        (await lease.call({ kind, ...aim(target), observe: true, ...fields })).changes,
      fails: (kind, target, fields) => lease.fails({ kind, ...aim(target), ...fields }),
      logged: async () => JSON.parse((await lease.call({ kind: 'inspect', selector: '#log' })).attributes.content),
    };
  }

  /** A page on another site, whose `log` reaches its parent's. */
  const framed = (html, attributes = '', name = 'b.test') => {
    const url = site.page(`<!doctype html><script>log = (what) => top.postMessage(what, '*')</script>${html}`);
    return `<iframe src="${site.crossSite(url, name)}" ${attributes}></iframe><script>onmessage = (event) => log(event.data)</script>`;
  };

  /** A URL that answers after a while. */
  const slowly = (body, ms = 300, type = 'text/plain') =>
    site.page((_, response) => setTimeout(() => response.writeHead(200, { 'content-type': type }).end(body), ms));

  return { stack, site, serve, visit, framed, slowly };
}
