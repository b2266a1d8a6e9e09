import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import * as oyster from '../../client/index.ts';
import { startStack } from '../support/index.js';
import { PNG, tour } from './tour.js';
import { boundWorker, ownerOf, relayWorker, TRANSPORTS } from './ways.js';

const workers = [await relayWorker(), await boundWorker('example', '../../examples/oyster/index.ts')];
const stack = await startStack({ model: true, workers });
after(() => stack.stop());

const NESTED = ['markdown', 'scrape', 'extract'];
const failsWith = (promise, Class, fields) =>
  assert.rejects(promise, (error) => {
    assert.ok(error instanceof Class, String(error));
    assert.partialDeepStrictEqual({ ...error }, { _tag: Class.name, ...fields });
    return true;
  });

for (const [name, connect] of Object.entries(TRANSPORTS)) {
  describe(`the client over ${name}`, () => {
    let browser;
    before(async () => (browser = await connect(stack)));

    test('can use every operation, and each result fits its generated schema', async () => {
      assert.deepEqual([browser.quickReads, browser.extract], [true, true]);
      const owner = ownerOf(stack.agent());
      const send = (kind, input) => browser.call(owner, NESTED.includes(kind) ? { kind, input } : { kind, ...input });
      await tour(stack.site, {
        call: async (kind, input) =>
          JSON.stringify(oyster.zodSchema(oyster.jsonSchemas[kind].result).parse(await send(kind, input))),
        async file(kind, input) {
          const file = await send(kind, input);
          assert.deepEqual(Object.keys(file), ['leaseId', 'bytes', 'contentType']);
          return Buffer.from(file.bytes);
        },
      });
    });

    test('throws each failure as its class, with its fields', async () => {
      const owner = ownerOf(stack.agent());
      const { teamId } = owner;
      const call = (operation, caller = owner) => browser.call(caller, operation);
      await failsWith(call({ kind: 'links', url: 'ftp://a.test/' }), oyster.CloudBrowserUrlDenied, {
        reason: 'unsupported_scheme',
        retryable: false,
      });
      for (const leaseId of ['gone', 'a/b?c#d', '..']) {
        await failsWith(call({ kind: 'snapshot', leaseId }), oyster.CloudBrowserLeaseNotFound, { leaseId });
        await failsWith(browser.handoff(owner, leaseId), oyster.CloudBrowserLeaseNotFound, { recovery: 'reopen' });
      }
      await failsWith(call({ kind: 'evaluate' }), oyster.InvalidInput);
      await failsWith(call({ kind: 'open' }, { ...owner, tools: ['links'] }), oyster.Unauthorized);

      const patch = (settings) => browser.request({ role: 'admin' }, 'PATCH', `/v1/teams/${teamId}`, settings);
      await patch({ maxConcurrent: 1 });
      const { leaseId } = await call({ kind: 'open', url: stack.site.page('<p>a<p>b') });
      await failsWith(call({ kind: 'open' }), oyster.CloudBrowserCapacityExceeded, { teamId, limit: 1 });
      await failsWith(call({ kind: 'click', leaseId, selector: 'p' }), oyster.CloudBrowserActionFailed, {
        reason: 'ambiguous',
      });
      await failsWith(call({ kind: 'wait', leaseId, text: 'never', timeoutMs: 50 }), oyster.CloudBrowserTimeout, {
        op: 'wait',
        timeoutMs: 50,
      });
      const neighbour = { ...owner, sessionId: 'séance 🦪' };
      await failsWith(call({ kind: 'snapshot', leaseId }, neighbour), oyster.CloudBrowserLeaseNotFound);
      await call({ kind: 'close', leaseId });
      await patch({ creditMs: 0 });
      await failsWith(call({ kind: 'open' }), oyster.CloudBrowserCreditDenied, { teamId });
    });

    test('hands a lease to a member and back', async () => {
      const owner = ownerOf(stack.agent());
      const { leaseId } = await browser.call(owner, { kind: 'open', url: stack.site.page('<input autofocus>') });
      await browser.handoff(owner, leaseId);
      await failsWith(browser.call(owner, { kind: 'snapshot', leaseId }), oyster.CloudBrowserLeasePaused, { leaseId });
      const { bytes, ...rest } = await browser.member(owner.teamId, leaseId, { kind: 'screenshot' });
      assert.deepEqual([Buffer.from(bytes.subarray(0, 4)), rest], [PNG, { leaseId, contentType: 'image/png' }]);
      await browser.member(owner.teamId, leaseId, { kind: 'click', x: 20, y: 15 });
      assert.equal(await browser.member(owner.teamId, leaseId, { kind: 'type', text: 'Pearl' }), null);
      await browser.member(owner.teamId, leaseId, { kind: 'resume' });
      assert.match((await browser.call(owner, { kind: 'snapshot', leaseId })).tree, /Pearl/);
      await browser.call(owner, { kind: 'close', leaseId });
    });
  });
}

test("the entrypoint's own methods need no client, and an owner cannot choose its role", async () => {
  const { direct } = await TRANSPORTS['a service binding'](stack);
  const owner = { ...ownerOf(stack.agent()), role: 'admin' };
  assert.equal(JSON.parse((await direct('features')).text).quickReads, true);
  const { leaseId } = JSON.parse((await direct('call', owner, { kind: 'open' })).text);
  const file = { name: 'a b&c.txt', contentType: 'text/plain', bytes: new Uint8Array(3) };
  assert.equal(JSON.parse((await direct('upload', owner, leaseId, file)).text).bytes, 3);
  assert.equal((await direct('handoff', owner, leaseId, 'Sign in')).status, 200);
  const member = { teamId: owner.teamId, memberId: 'm' };
  assert.equal((await direct('member', member, leaseId, { kind: 'resume' })).status, 204);
  assert.equal((await direct('call', owner, { kind: 'close', leaseId })).status, 200);
});

test('the example Worker reads a page, pictures it and reports a refusal, leaving no lease', async () => {
  const example = await stack.miniflare.getWorker('example');
  const get = (path, url) => example.fetch(`http://example${path}?${new URLSearchParams({ url })}`);
  const url = stack.site.page('<title>Tides</title><button>Today</button>');
  const { title, tree } = await (await get('/', url)).json();
  assert.equal(title, 'Tides');
  assert.match(tree, /button "Today"/);
  assert.deepEqual(Buffer.from(await (await get('/picture', url)).arrayBuffer()).subarray(0, 4), PNG);
  assert.equal((await (await get('/', 'ftp://a.test/')).json()).failure, 'CloudBrowserUrlDenied');
  assert.deepEqual(await stack.leases('example'), []);
});

test('a file can be read as a stream', async () => {
  const agent = stack.agent();
  await using lease = await agent.open();
  const browser = await TRANSPORTS.HTTP(stack);
  const { body } = await browser.stream(ownerOf(agent), { kind: 'screenshot', leaseId: lease.leaseId });
  assert.deepEqual(Buffer.concat(await Array.fromAsync(body)).subarray(0, 4), PNG);
});

test('an answer that is not ours is still a typed failure, retryable only for a read', async () => {
  const url = stack.site.origin;
  stack.site.route('/v1/features', '{"quickReads":true,"extract":false}');
  stack.site.route('/v1/call', (_, response) => response.writeHead(502).end('<h1>Bad gateway</h1>'));
  const browser = await oyster.connectBrowser(oyster.overHttp({ url, token: () => 'token\n' }));
  const call = (kind) => browser.call(ownerOf(stack.agent()), { kind, leaseId: 'L' });
  await failsWith(call('snapshot'), oyster.CloudBrowserUpstreamError, { op: 'snapshot', status: 502, retryable: true });
  await failsWith(call('click'), oyster.CloudBrowserUpstreamError, { retryable: false, recovery: 'observe' });
});

test('a file too large to hold is refused before it has all arrived', async () => {
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(1 << 20)) });
  const headers = { 'content-disposition': 'attachment' };
  const browser = await oyster.connectBrowser(async (_, { path }) =>
    path === '/v1/features' ? Response.json({}) : new Response(endless, { headers }),
  );
  const download = browser.call(ownerOf(stack.agent()), { kind: 'download', leaseId: 'L', downloadId: 'd1' });
  await assert.rejects(download, { _tag: 'InvalidInput', message: /stream it/ });
});

test('the schemas fill in defaults and refuse what is unknown or out of bounds', () => {
  const url = 'https://example.com/';
  const { defaultMarkdownChars, maxChars, maxSelectors } = oyster.cloudBrowserBounds;
  assert.deepEqual(oyster.markdownInputSchema.parse({ url }), { url, maxChars: defaultMarkdownChars });
  assert.throws(() => oyster.markdownInputSchema.parse({ url, maxChars: maxChars + 1 }));
  assert.throws(() => oyster.scrapeInputSchema.parse({ url, selectors: Array(maxSelectors + 1).fill('p') }));
  assert.throws(() => oyster.openResultSchema.parse({ leaseId: 'L', url: null, extra: 1 }));
  assert.throws(() => oyster.navigateResultSchema.parse({ leaseId: 'L', url }));
});
