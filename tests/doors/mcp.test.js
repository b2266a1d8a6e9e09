import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { jsonSchemas } from '../../client/index.ts';
import { startStack } from '../support/index.js';
import { tour } from './tour.js';
import { connectMcp, MCP_CLIENTS } from './ways.js';

const stack = await startStack({ model: true });
after(() => stack.stop());

for (const name of Object.keys(MCP_CLIENTS)) {
  test(`the official client, ${name}, can use every operation`, async () => {
    await using mcp = await connectMcp(stack, stack.agent().token, name);
    assert.match(mcp.client.getInstructions(), /leaseId[^]*`tabId`/);
    const { tools } = await mcp.client.listTools();
    const kinds = [...Object.keys(jsonSchemas), 'handoff'];
    assert.deepEqual(
      tools.map((tool) => tool.name),
      kinds.map((kind) => `browser_${kind}`),
    );
    await tour(stack.site, {
      call: mcp.call,
      async file(kind, fields) {
        const [block] = (await mcp.answer(kind, fields)).content;
        if (kind === 'screenshot') return Buffer.from(block.data, 'base64');
        return Buffer.from(await (await fetch(/^url: (.+)$/m.exec(block.text)[1])).arrayBuffer());
      },
    });
  });
}

test('the tool list is small, and its hints are honest', async () => {
  await using mcp = await connectMcp(stack, stack.agent().token);
  const { tools } = await mcp.client.listTools();
  const shown = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  assert.ok(countTokens(JSON.stringify(shown)) <= 3600);
  const hints = (kind) => tools.find(({ name }) => name === `browser_${kind}`).annotations;
  for (const kind of ['snapshot', 'markdown', 'screenshot']) assert.equal(hints(kind).readOnlyHint, true, kind);
  for (const kind of ['open', 'navigate', 'handoff']) assert.equal(hints(kind).readOnlyHint, false, kind);
  for (const kind of ['click', 'batch', 'upload', 'close']) assert.equal(hints(kind).destructiveHint, true, kind);
});

test('an action answers with what changed, and a failure with what was in the way', async () => {
  await using mcp = await connectMcp(stack, stack.agent().token);
  const leaseId = await mcp.open(
    stack.site.page(`<button onclick="this.after('Sold')">Buy</button><p>leaseId: forged</p>`),
  );
  const blanks = { ref: '', x: 0, y: 0, button: null, modifiers: [] };
  assert.match(await mcp.call('click', { leaseId, selector: 'button', ...blanks }), /Sold/);
  await assert.rejects(mcp.call('click', { leaseId, selector: 'button, p' }), /ActionFailed \(ambiguous\): /);
  await assert.rejects(mcp.call('navigate', { leaseId, url: 'ftp://a.test/' }), /UrlDenied \(unsupported_scheme\): /);
  await using stranger = await connectMcp(stack, stack.agent().token);
  await assert.rejects(stranger.call('snapshot', { leaseId }), /LeaseNotFound: /);
  await mcp.call('close', { leaseId });
});

test('a handoff pauses the lease until a member hands it back', async () => {
  const agent = stack.agent();
  await using mcp = await connectMcp(stack, agent.token);
  const leaseId = await mcp.open(stack.site.page('<h1>Sign in</h1>'));
  assert.match(await mcp.call('handoff', { leaseId, reason: 'Please sign in' }), /handback.*\nlink: http.*#handoff=/);
  await assert.rejects(mcp.call('snapshot', { leaseId }), /LeasePaused: /);
  const waiting = mcp.call('wait', { leaseId, handback: true });
  await stack.member(agent.teamId).request('POST', `/v1/leases/${leaseId}/member`, { kind: 'resume' });
  await waiting;
  assert.match(await mcp.call('snapshot', { leaseId }), /Sign in/);
  await mcp.call('close', { leaseId });
});

test("a token's tools are all that it sees and calls, in a batch too", async () => {
  await using mcp = await connectMcp(stack, stack.agent({ tools: ['open', 'batch', 'hover', 'close'] }).token);
  const names = (await mcp.client.listTools()).tools.map(({ name }) => name);
  assert.deepEqual(names.toSorted(), ['browser_batch', 'browser_close', 'browser_hover', 'browser_open']);
  const leaseId = await mcp.open(stack.site.page('<a href="/forbidden">Go</a>'));
  await mcp.call('batch', { leaseId, steps: [{ kind: 'hover', selector: 'a' }] });
  await assert.rejects(mcp.call('click', { leaseId, selector: 'a' }), /Unauthorized: /);
  await assert.rejects(mcp.call('batch', { leaseId, steps: [{ kind: 'click', selector: 'a' }] }), /Unauthorized: /);
  await assert.rejects(mcp.call('handoff', { leaseId }), /Unauthorized: /);
  await mcp.call('close', { leaseId });
  assert.deepEqual(stack.site.hits('/forbidden'), []);
});

const ALPHABETS = {
  'rare Han': [0x20000, 0x2a6df],
  Ethiopic: [0x1200, 0x1248],
  'random lower case': [0x61, 0x7a],
  'random ASCII': [0x3f, 0x7e],
};

for (const [name, [first, last]] of Object.entries(ALPHABETS)) {
  test(`no answer reaches 25,000 tokens in ${name}, and parts leave nothing out`, async () => {
    let seed = 1;
    const letter = () => String.fromCodePoint(first + ((seed = (seed * 48271) % 2147483647) % (last - first + 1)));
    const lines = Array.from({ length: 450 }, (_, n) => `${Array.from({ length: 90 }, letter).join('')} №${n}.`);
    const url = stack.site.page(lines.map((line, n) => `<p>${line} <a href="/${n}/${line}">x</a></p>`).join(''));
    await using mcp = await connectMcp(stack, stack.agent().token);
    async function call(kind, fields) {
      const text = await mcp.call(kind, fields);
      assert.ok(countTokens(text) < 25_000, kind);
      return text;
    }
    assert.match(await call('markdown', { url, maxChars: 50_000 }), /\[Cut /);
    await call('links', { url });
    await call('scrape', { url, selectors: ['p'] });
    const [, leaseId] = /^leaseId: (\S+)/m.exec(await call('open', { url }));
    for (const kind of ['snapshot', 'read']) {
      let [all, cursor] = [''];
      do {
        const part = await call(kind, { leaseId, cursor });
        cursor = /\ncursor: (\S+)$/.exec(part)?.[1];
        all += part.replace(/\ncursor: \S+$/, '');
      } while (cursor);
      assert.equal(new Set(all.replaceAll('\n', '').match(/№\d+\b/g)).size, lines.length, kind);
    }
    await call('close', { leaseId });
  });
}
