import assert from 'node:assert/strict';
import { globSync, statSync } from 'node:fs';
import { after, test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { assertHas, BUTTON, DESK, FIELD, noBrowserLeft, statesOf, treeOf } from './books.js';

const stack = await startStack();
const { site } = stack;
after(() => stack.stop());

const idempotencyKey = 'key';

test('repeated and simultaneous opens with one key give one lease and one bill', async () => {
  const agent = stack.agent();
  const open = { kind: 'open', url: site.route('/once', DESK), idempotencyKey };
  const answers = await Promise.all(Array.from({ length: 10 }, () => agent.call(open)));
  await stack.killWorker();
  answers.push(await agent.call(open));
  assert.deepEqual(answers, Array(11).fill(answers[0]));
  assert.equal(site.hits('/once').length, 1);

  const other = await agent.fails({ ...open, url: site.page(DESK) });
  assertHas(other, { _tag: 'InvalidInput' });
  assert.match(other.message, /idempotencyKey/);

  await agent.lease(answers[0].leaseId).close();
  await agent.send(open);
  assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
  await noBrowserLeft(stack);
});

test("one owner's key means nothing to another", async () => {
  const agent = stack.agent();
  await using mine = await agent.open(undefined, { idempotencyKey });
  await using theirs = await stack
    .agent({ teamId: agent.teamId, sessionId: 'other' })
    .open(undefined, { idempotencyKey });
  assert.notEqual(mine.leaseId, theirs.leaseId);
});

test('an open that was refused can be tried again with its key', async () => {
  const agent = stack.agent();
  await stack.setTeam(agent.teamId, { creditMs: 0 });
  assertHas(await agent.fails({ kind: 'open', idempotencyKey }), { _tag: 'CloudBrowserCreditDenied' });
  await stack.setTeam(agent.teamId, { creditMs: null });
  await (await agent.open(undefined, { idempotencyKey })).close();
});

test('a repeated action gives its first result without running again, across restarts too', async () => {
  await using lease = await stack.agent().open(site.page(DESK));
  await treeOf(lease);
  const click = { kind: 'click', ...BUTTON, observe: true, idempotencyKey };
  const answers = await Promise.all(Array.from({ length: 5 }, () => lease.call(click)));
  await stack.killWorker();
  answers.push(await lease.call(click));
  assert.deepEqual(answers, Array(6).fill(answers[0]));
  assert.match(answers[0].changes, /Pressed 1/);
  assertHas(await lease.fails({ ...click, ...FIELD }), { _tag: 'InvalidInput' });
  assert.match(await treeOf(lease), /Pressed 1/);
});

test('an action writes to storage only if it has a key', async () => {
  await using lease = await stack.agent().open(site.page(DESK));
  const files = () => globSync(`${stack.settings.OYSTER_STATE_DIR}/storage/**/*.sqlite{,-wal}`);
  const written = () => String(files().map((file) => statSync(file).mtimeMs));
  async function writes(fields) {
    const before = written();
    await lease.call({ kind: 'click', ...BUTTON, ...fields });
    return written() !== before;
  }
  // A lease's beat writes too, now and then, so one quiet run is what there is to wait for.
  await until(async () => !(await writes()) && !(await writes()) && !(await writes()));
  assert.ok(await writes({ idempotencyKey }));
});

test('an action that a crash cut off is never replayed: its outcome is unknown', async () => {
  let release;
  const order = site.route('/order', (_, response) => (release = () => response.end()));
  const buy = `const request = new XMLHttpRequest(); request.open('POST', '${order}', false); request.send()`;
  await using lease = await stack
    .agent()
    .open(site.page(`<button style="width: 50vw; height: 50vh" onclick="${buy}">Buy</button>`));
  const click = { kind: 'click', ...FIELD, idempotencyKey };
  const cutOff = assert.rejects(lease.send(click));
  await until(() => release);
  await stack.killWorker();
  await cutOff;
  release();
  assertHas(await lease.fails(click), {
    _tag: 'CloudBrowserActionFailed',
    reason: 'outcome_unknown',
    retryable: false,
    recovery: 'observe',
  });
  assert.equal(site.hits('/order').length, 1);
});
