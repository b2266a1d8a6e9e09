import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { after, test } from 'node:test';
import { failureOf, resultOf, startStack, until } from '../support/index.js';
import { blobBytes } from '../support/stored.js';
import { connectMcp } from './ways.js';

const stack = await startStack({ env: { OYSTER_CALLS_PER_SECOND: 10_000 } });
after(() => stack.stop());

const MAX_FILES = 500;
const PIECE_BYTES = 512 << 10;

const filesOf = ({ leaseId }) => `/v1/leases/${leaseId}/files?name=a.bin`;
const attached = (bytes, name = 'a.bin') =>
  stack.site.page((_, response) =>
    response.writeHead(200, { 'content-disposition': `attachment; filename="${name}"` }).end(bytes),
  );
const follow = (answer) => fetch(/^url: (.+)$/m.exec(answer)[1]);

test('a file goes to a page and back whole, wherever its size falls among the pieces', async () => {
  const agent = stack.agent();
  await using lease = await agent.open(
    stack.site.page(`<input type="file" onchange="back.href = window.URL.createObjectURL(this.files[0])">
      <a id="back" download href="#">Back</a>`),
  );
  const sizes = [1, 24 << 10, PIECE_BYTES / 2, PIECE_BYTES, 2 * PIECE_BYTES].flatMap((size) => [
    size - 1,
    size,
    size + 1,
  ]);
  for (const [index, size] of sizes.entries()) {
    const sent = randomBytes(size);
    const { fileId, bytes } = resultOf(await agent.request('POST', filesOf(lease), sent));
    assert.equal(bytes, size);
    await lease.call({ kind: 'upload', selector: 'input', files: [{ fileId }] });
    await lease.call({ kind: 'click', selector: 'a', observe: true });
    assert.ok(sent.equals(await lease.call({ kind: 'download', downloadId: `d${index + 1}` })), `${size} bytes`);
  }
});

test('a download is stored once, however often it is linked to or asked for under a key', async () => {
  const agent = stack.agent();
  await using lease = await agent.open();
  await using mcp = await connectMcp(stack, agent.token);
  const [before, sent] = [blobBytes(stack, 'Lease'), randomBytes(3 * PIECE_BYTES)];
  await lease.call({ kind: 'navigate', url: attached(sent) });
  for (const idempotencyKey of ['first', 'first', 'second']) {
    const linked = await follow(await mcp.call('download', { leaseId: lease.leaseId, downloadId: 'd1' }));
    assert.ok(sent.equals(await linked.bytes()));
    assert.ok(sent.equals(await lease.call({ kind: 'download', downloadId: 'd1', idempotencyKey })));
  }
  assert.equal(blobBytes(stack, 'Lease') - before, sent.length);
});

test("a link hides a secret in its file's name, though the lease met that secret later", async () => {
  const agent = stack.agent({ secrets: ['key'] });
  const secret = { value: 'kelp7719', hosts: ['127.0.0.1'] };
  resultOf(await stack.admin.request('PUT', `/v1/teams/${agent.teamId}/secrets/key`, secret));
  await using lease = await agent.open(stack.site.page('<input>'));
  await using mcp = await connectMcp(stack, agent.token);
  await lease.call({ kind: 'navigate', url: attached('Low tide', 'for-kelp7719.txt') });
  await lease.call({ kind: 'fill', selector: 'input', secret: 'key' });
  const { headers } = await follow(await mcp.call('download', { leaseId: lease.leaseId, downloadId: 'd1' }));
  assert.match(decodeURIComponent(headers.get('content-disposition')), /''for-•••\.txt$/);
});

test('a lease keeps only so many files, counting those on their way and those from before a restart', async () => {
  const agent = stack.agent();
  await using lease = await agent.open();
  const keep = () => agent.request('POST', filesOf(lease), 'Tide');
  for (let kept = 2; kept < MAX_FILES; kept++) resultOf(await keep());
  await stack.restartWorker();

  const before = blobBytes(stack, 'Lease');
  const headers = { authorization: `Bearer ${agent.token}` };
  const arriving = request(stack.url + filesOf(lease), { method: 'POST', headers }).on('error', () => {});
  arriving.write(Buffer.alloc(2 * PIECE_BYTES));
  await until(() => blobBytes(stack, 'Lease') > before);
  resultOf(await keep());
  assert.match(failureOf(await keep()).message, /keeps 500 files/);

  arriving.destroy();
  await until(() => blobBytes(stack, 'Lease') === before);
  resultOf(await keep());
  assert.match(failureOf(await keep()).message, /keeps 500 files/);
});
