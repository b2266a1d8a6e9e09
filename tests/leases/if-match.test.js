import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { failureOf, resultOf, startStack } from '../support/index.js';
import { assertHas } from './books.js';

// Registering does not connect, so nothing need listen there.
const stack = await startStack({ env: { OYSTER_ALLOW_ATTACH: '127.0.0.1:9' } });
after(() => stack.stop());

const agent = stack.agent();
const team = `/v1/teams/${agent.teamId}`;
const { leaseId } = await agent.open(undefined, { prepare: 'first_use' });
const attachment = (agentId) => ({ url: 'ws://127.0.0.1:9/devtools/browser/a', agents: [{ agentId }] });
resultOf(await stack.admin.request('PUT', `${team}/attachments/desk`, attachment('first')));

const matching = (tag) => ({ headers: { 'if-match': tag } });

for (const [what, path, change] of [
  ['settings', team, (n) => ['PATCH', team, { maxConcurrent: 20 + n }]],
  ['shares', `${team}/leases/${leaseId}/shares`, (n) => ['PUT', `${team}/leases/${leaseId}/shares/guest/${n}`, {}]],
  ['an attachment', `${team}/attachments/desk`, (n) => ['PUT', `${team}/attachments/desk`, attachment(`agent-${n}`)]],
]) {
  test(`of admins who change ${what} from the same version, exactly one succeeds`, async () => {
    const tag = (await stack.admin.request('GET', path)).headers.get('etag');
    const replies = await Promise.all([1, 2, 3, 4].map((n) => stack.admin.request(...change(n), matching(tag))));
    const [winner, ...losers] = replies.toSorted((one, other) => one.status - other.status);
    for (const loser of losers) assertHas(failureOf(loser), { _tag: 'PreconditionFailed', httpStatus: 412 });

    const now = await stack.admin.request('GET', path);
    assert.deepEqual([now.json, now.headers.get('etag')], [resultOf(winner), winner.headers.get('etag')]);
    resultOf(await stack.admin.request(...change(5), matching(now.headers.get('etag'))));
    resultOf(await stack.admin.request(...change(6)));
  });
}

test("deleting honours it too, and so does an owner's share", async () => {
  for (const path of [`${team}/attachments/desk`, `${team}/leases/${leaseId}/shares/guest/6`]) {
    assert.equal((await stack.admin.request('DELETE', path, undefined, matching('"0"'))).status, 412);
    resultOf(await stack.admin.request('DELETE', path, undefined, matching('*')));
  }
  assert.equal(
    (await stack.admin.request('PUT', `${team}/attachments/desk`, attachment('a'), matching('*'))).status,
    412,
  );
  const share = { kind: 'share', leaseId, agentId: 'late', sessionId: 'late' };
  assertHas(await agent.fails(share, matching('"0"')), { httpStatus: 412 });
});
