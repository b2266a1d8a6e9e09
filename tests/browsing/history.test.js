import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startStack } from '../support/index.js';

// The box turns the back-forward cache off, and other browsers have it on.
for (const provider of ['onbox', 'browser-run']) {
  test(`history goes back, forward and again, across sites and within a document (${provider})`, async () => {
    await using stack = await startStack({ provider });
    const { site } = stack;
    const first = site.page(`First <iframe src="${site.page('Inner')}"></iframe>`);
    const second = site.crossSite(site.page('Second'));
    await using lease = await stack.agent().open(first);
    const go = (fields) => lease.call({ kind: 'navigate', observe: true, ...fields });
    await go({ url: second });
    assert.equal((await go({ url: `${second}#part` })).url, `${second}#part`);
    assert.equal((await lease.fails({ kind: 'navigate', history: 'forward' })).reason, 'no_history');
    assert.equal((await go({ history: 'back' })).url, second);
    assert.match((await go({ history: 'back' })).changes, /First[^]*Inner/);
    assert.match((await go({ history: 'forward' })).changes, /Second/);
    const loads = site.hits(new URL(second).pathname).length;
    assert.match((await go({ history: 'reload' })).changes, /Second/);
    assert.equal(site.hits(new URL(second).pathname).length, loads + 1);
  });
}
