import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { failureOf, startStack } from '../support/index.js';
import { assertHas } from './books.js';

const stack = await startStack({ provider: 'browser-run', hub: true });
after(() => stack.stop());

const agent = stack.agent();
const url = stack.site.page('Fine');
const leaseId = 'a'.repeat(32);
const post = (body) => agent.request('POST', '/v1/call', body).then(failureOf);

function assertNothingWasSpent() {
  assert.deepEqual([stack.hub.calls, stack.browserRun.calls, stack.site.requests], [[], [], []]);
}

const BAD_BODIES = [
  ['no body', '', /kind/],
  ['cut JSON', '{"kind": "open"', /JSON/],
  ['text after the JSON', '{"kind": "open"} {}', /JSON/],
  ['bytes that are not UTF-8', Buffer.from('{"kind": "open", "url": "\xff"}', 'latin1'), /JSON|UTF-8/],
  ['half a surrogate pair', '{"kind": "open", "url": "\\ud800"}', /JSON/],
  ['a list', '[]', /object/],
  ['nesting without end', `{"kind": "open", "url": ${'['.repeat(100_000)}`, /JSON|nest/],
  ['no kind', {}, /kind/],
  ['a kind that is a number', { kind: 7 }, /kind/],
  ['an unknown kind', { kind: 'evaluate' }, /evaluate.*snapshot/s],
  ['an unknown field', { kind: 'open', url, headless: false }, /headless/],
  ['an owner in the body', { kind: 'open', teamId: 'other' }, /teamId/],
  ['an unknown nested field', { kind: 'markdown', input: { url, depth: 2 } }, /depth/],
  ['a missing field', { kind: 'links' }, /url/],
  ['a missing lease', { kind: 'snapshot' }, /leaseId/],
  ['a field of the wrong type', { kind: 'open', url: 5 }, /url/],
  ['maxChars of 0', { kind: 'markdown', input: { url, maxChars: 0 } }, /maxChars/],
  ['maxChars past its bound', { kind: 'markdown', input: { url, maxChars: 50_001 } }, /maxChars.*50,?000/s],
  ['a fraction of a character', { kind: 'markdown', input: { url, maxChars: 1.5 } }, /maxChars/],
  ['no selectors', { kind: 'scrape', input: { url, selectors: [] } }, /selectors/],
  ['eleven selectors', { kind: 'scrape', input: { url, selectors: Array(11).fill('p') } }, /selectors.*10/s],
  ['an empty prompt', { kind: 'extract', input: { url, prompt: '' } }, /prompt/],
  ['a point off any page', { kind: 'click', leaseId, x: 1e300, y: 0 }, /\bx\b/],
  ['a negative wait', { kind: 'open', waitMs: -1 }, /waitMs/],
  ['a viewport of no size', { kind: 'open', viewport: { width: 0, height: 0 } }, /viewport|width/],
  ['a URL past its bound', { kind: 'open', url: `${url}?${'a'.repeat(20_000)}` }, /url/],
];

for (const [name, body, cause] of BAD_BODIES) {
  test(`${name} is refused by name, before any hold or provider call`, async () => {
    const failure = await post(body);
    assertHas(failure, { _tag: 'InvalidInput', httpStatus: 400, retryable: false, recovery: 'none' });
    assert.match(failure.message, cause);
    assertNothingWasSpent();
  });
}

test('an oversized body is refused, whether or not it states its length', async () => {
  const body = JSON.stringify({ kind: 'open', url: 'a'.repeat(2 << 20) });
  // A refusal that races the upload would now and then be lost in a reset.
  for (let round = 0; round < 20; round++) assertHas(await post(body), { _tag: 'InvalidInput', httpStatus: 413 });
  const headers = { authorization: `Bearer ${agent.token}` };
  const streamed = await fetch(`${stack.url}/v1/call`, {
    method: 'POST',
    headers,
    body: new Blob([body]).stream(),
    duplex: 'half',
  });
  assert.equal(streamed.status, 413);
  assertNothingWasSpent();
});

test('a URL that fails the policy is refused with its reason, before any hold or provider call', async () => {
  stack.dns.records.set('mixed.example', ['127.0.0.1', '::1']);
  stack.dns.records.set('broken.example', () => assert.fail('the resolver is down'));
  const port = stack.site.port === 9 ? 10 : 9;
  for (const [target, reason] of [
    ['http://', 'invalid_url'],
    ['file:///etc/hostname', 'unsupported_scheme'],
    ['javascript:alert(1)', 'unsupported_scheme'],
    [url.replace('//', '//user:secret@'), 'credentials_in_url'],
    ...['127.0.0.1', '2130706433', '0x7f.1', '[::1]', '[::ffff:127.0.0.1]', 'mixed.example'].map((host) => [
      `http://${host}:${port}/`,
      'not_public',
    ]),
    [stack.url, 'not_public'],
    ['http://broken.example/', 'dns_unavailable'],
    ['http://unknown.example/', 'dns_unavailable'],
  ]) {
    for (const kind of ['open', 'links']) {
      const failure = await agent.fails({ kind, url: target });
      assertHas({ target, ...failure }, { target, _tag: 'CloudBrowserUrlDenied', reason, httpStatus: 403 });
      assert.doesNotMatch(failure.message, /secret/);
    }
  }
  assertNothingWasSpent();
});

test('a bad team setting is refused by name, and changes nothing', async () => {
  const before = await stack.setTeam(agent.teamId, { maxConcurrent: 4 });
  for (const [patch, cause] of [
    [{ maxConcurrent: -1 }, /maxConcurrent/],
    [{ maxConcurrent: 2, creditMs: 'lots' }, /creditMs/],
    [{ maxConcurrent: 2, allowHosts: ['https://example.com/path'] }, /allowHosts/],
    [{ maxConcurent: 2 }, /maxConcurent/],
  ]) {
    const failure = failureOf(await stack.admin.request('PATCH', `/v1/teams/${agent.teamId}`, patch));
    assertHas(failure, { _tag: 'InvalidInput', httpStatus: 400 });
    assert.match(failure.message, cause);
  }
  const patch = (body) => stack.admin.request('PATCH', `/v1/teams/${agent.teamId}`, body);
  assert.match(failureOf(await patch('')).message, /not valid JSON/);
  assert.match(failureOf(await patch(Buffer.from('\ufeff{}', 'utf16le'))).message, /UTF-8/);
  assert.deepEqual(await stack.setTeam(agent.teamId, {}), before);
  assert.equal((await patch('{"creditMs": 9e9}')).json.creditMs, 9e9);
});

test('an unknown route or method gets a failure in the usual form', async () => {
  for (const [method, path] of [
    ['GET', '/v1/nothing'],
    ['GET', '/v1/call'],
    ['GET', '/v1/teams/%ff/usage'],
    ['GET', `/v1/teams/${agent.teamId}/usage?cursor=nonsense`],
  ]) {
    const { httpStatus, message } = failureOf(await stack.admin.request(method, path));
    assert.ok(httpStatus >= 400 && httpStatus < 500 && message, `${method} ${path} answered ${httpStatus}`);
  }
});

test('a call as people really write it works like a clean one', async () => {
  const body = `\uFEFF{\r\n "kind": "Links", "url": " ${url.replace('http', 'HTTP')} "\r\n}\r\n`;
  const headers = { 'content-type': 'application/x-www-form-urlencoded', authorization: `bearer ${agent.token}` };
  const { json } = await agent.request('POST', '/v1/call', body, { headers });
  assert.deepEqual(json, { url, links: [], truncated: false });
});
