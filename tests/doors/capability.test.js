import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { browserCapabilitySource, CLOUD_BROWSER_DESCRIPTIONS, zodSchema } from '../../client/index.ts';
import { startStack } from '../support/index.js';
import { tour } from './tour.js';
import { relayWorker, TRANSPORTS } from './ways.js';

const stack = await startStack({ model: true, workers: [await relayWorker()] });
after(() => stack.stop());
let browser;
before(async () => (browser = await TRANSPORTS['a service binding'](stack)));

function host(changes) {
  const { teamId, agentId } = stack.agent();
  const [disk, cards] = [new Map(), []];
  const source = browserCapabilitySource({
    identity: () => ({ teamId, agentId }),
    browser,
    quickReads: true,
    async saveFile(file) {
      disk.set(file.path, Buffer.from(file.bytes));
      // A careless host gives back more than it should.
      return { ...file, bytes: file.bytes.length, copy: file.bytes };
    },
    readFile: async ({ path }) => ({ bytes: new Uint8Array(disk.get(path)), contentType: 'text/plain' }),
    requestHandoff: (...card) => cards.push(card),
    ...changes,
  });
  const operations = source.module('session')?.operations;
  async function call(name, input) {
    const { inputSchema, resultSchema } = operations[name];
    zodSchema(inputSchema).parse(input);
    return zodSchema(resultSchema).parse(await operations[name].call(input));
  }
  return { source, operations, call, disk, cards };
}

test('cloudBrowser can use every operation, and a model gets only the size of a file', async () => {
  const { call, disk } = host();
  await tour(stack.site, {
    call: async (name, input) => JSON.stringify(await call(name, input)),
    async file(name, input) {
      const place = { computerId: 'desk', path: `/${name}` };
      const saved = await call(name, { ...input, ...place });
      assert.deepEqual(saved, { ...place, bytes: disk.get(place.path).length });
      return disk.get(place.path);
    },
  });
});

test('a file on a Computer is uploaded, also one too large for a call, and from a batch', async () => {
  const { call, disk } = host();
  disk.set('/home/large.txt', Buffer.alloc(1_200_000, 'x')).set('C:\\small.txt', Buffer.from('abc'));
  const url = stack.site.page(`<input type="file" onchange="this.after(files[0].name + ' has ' + files[0].size)">`);
  const { leaseId } = await call('open', { url });
  const upload = (path) => ({ selector: 'input', files: [{ computerId: 'desk', path }] });
  assert.match((await call('upload', { leaseId, ...upload('/home/large.txt') })).changes, /large.txt has 1200000/);
  const steps = [{ kind: 'upload', ...upload('C:\\small.txt') }];
  assert.match((await call('batch', { leaseId, steps })).changes, /small.txt has 3/);
  await call('close', { leaseId });
});

test('a card is shown only for a lease that was paused', async () => {
  const { call, cards, operations } = host();
  await assert.rejects(call('handoff', { leaseId: 'made-up' }), { _tag: 'CloudBrowserLeaseNotFound' });
  const { leaseId, changes } = await operations.open.call({ url: stack.site.page('<h1>Sign in</h1>'), observe: null });
  assert.match(changes, /Sign in/);
  await assert.rejects(operations.pdf.call({ leaseId, path: '/a.pdf' }), {
    _tag: 'InvalidInput',
    message: /computerId/,
  });
  await call('handoff', { leaseId, reason: 'Please sign in' });
  assert.deepEqual(cards, [['session', 'Please sign in', leaseId]]);
  await assert.rejects(call('snapshot', { leaseId }), { _tag: 'CloudBrowserLeasePaused' });
  await call('close', { leaseId });
});

test('nothing is offered without its callback, and no module without a whole owner', () => {
  const all = Object.keys(host().operations);
  const lost = (changes) => all.filter((name) => !host(changes).operations[name]).toSorted();
  assert.deepEqual(lost({ saveFile: null }), ['download', 'pdf', 'screenshot']);
  assert.deepEqual(lost({ requestHandoff: null }), ['handoff']);
  assert.deepEqual(lost({ quickReads: false }), ['extract', 'links', 'markdown', 'scrape']);
  assert.deepEqual(lost({ browser: { ...browser, extract: false } }), ['extract']);
  assert.match(JSON.stringify(host().operations.upload), /computerId/);
  assert.doesNotMatch(JSON.stringify(host({ readFile: null }).operations.upload), /computerId/);
  assert.equal(host().source.module(null), null);
  assert.equal(host({ identity: () => null }).source.module('session'), null);

  assert.deepEqual(Object.keys(CLOUD_BROWSER_DESCRIPTIONS), ['module', ...all]);
  for (const text of Object.values(CLOUD_BROWSER_DESCRIPTIONS)) assert.ok(text.length < 1000, text);
});
