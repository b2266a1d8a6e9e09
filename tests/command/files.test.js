// `oyster-browser mcp` uses the folders that it is given, and no others.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { tempDir } from '../support/index.js';
import { overStdio, ownSettings, untilStopped } from './command.js';
import { startHarbour } from './harbour.js';

const home = realpathSync(tempDir());
const [work, other, outside] = ['work', 'other', 'work-private'].map((name) => join(home, name));
for (const folder of [work, other, outside]) mkdirSync(folder);
writeFileSync(join(work, 'note.txt'), 'A note');
writeFileSync(join(outside, 'diary.txt'), 'A diary');
symlinkSync(outside, join(work, 'folder-link'));
symlinkSync(join(outside, 'diary.txt'), join(work, 'file-link'));
symlinkSync(join(outside, 'new.pdf'), join(work, 'dangling-link'));
symlinkSync(join(work, 'note.txt'), join(work, 'inner-link.txt'));
symlinkSync(other, join(home, 'alias'));
execFileSync('mkfifo', [join(work, 'pipe')]);

const harbour = await startHarbour();
const settings = ownSettings({ ...harbour.settings, HOME: home, OYSTER_STATE_DIR: join(work, 'state') });
const mcp = await overStdio(settings, ['~/work', join(home, 'alias')]);
const lease = await mcp.open();
after(async () => {
  await mcp.client.close();
  await untilStopped(settings).finally(harbour.stop);
});

async function sent(files) {
  await lease.call('navigate', { url: `${harbour.origin}/desk` });
  const upload = { kind: 'upload', selector: 'input', files };
  await lease.call('batch', { steps: [upload, { kind: 'click', selector: 'button' }] });
  return harbour.received.pop();
}

test('the tools tell of the folders, and only when there are some', async () => {
  const toolsOf = async ({ client }) =>
    Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  const { browser_upload: upload, browser_pdf: pdf } = await toolsOf(mcp);
  assert.ok(upload.description.includes(`${work} or ${other}`));
  assert.equal(upload.inputSchema.properties.files.items.properties.path.type, 'string');
  assert.deepEqual([pdf.inputSchema.properties.path.type, pdf.annotations.readOnlyHint], ['string', false]);

  await using bare = await overStdio(settings);
  assert.doesNotMatch(JSON.stringify(await toolsOf(bare)), /"path"/);
  const own = await bare.open();
  assert.match(await own.fails('pdf', { path: join(work, 'page.pdf') }), /must first name a folder/);
  const files = [{ path: join(work, 'note.txt') }];
  assert.match(await own.fails('upload', { selector: 'input', files }), /must first name a folder/);
});

test('a file in a named folder is uploaded, however its path is written', async () => {
  for (const path of ['note.txt', ' ./note.txt\n', '~/work/note.txt', '../work/note.txt', 'inner-link.txt']) {
    assert.equal(String((await sent([{ path }])).bytes), 'A note', path);
  }
  const renamed = await sent(JSON.stringify([{ path: 'note.txt', name: 'a.md', base64: '', fileId: null }]));
  assert.deepEqual([renamed.name, renamed.type], ['a.md', 'text/markdown']);
  for (const bytes of [Buffer.alloc(0), randomBytes(5 << 20)]) {
    writeFileSync(join(other, 'data'), bytes);
    assert.ok((await sent([{ path: join(home, 'alias/data') }])).bytes.equals(bytes));
  }
});

test('no other file is read, and a refusal does not tell what exists', async () => {
  const upload = (path) => lease.fails('upload', { selector: 'input', files: [{ path }] });
  const escapes = ['../work-private/diary.txt', join(outside, 'diary.txt'), 'file-link', 'folder-link/diary.txt'];
  for (const path of [...escapes, 'folder-link/none', 'dangling-link', 'state/secret', 'none', 'note.txt\0']) {
    assert.equal(await upload(path), `No file is at ${path} within the folders that you may use: ${work}, ${other}`);
  }
  for (const path of ['pipe', '.']) assert.match(await upload(path), /not a plain file/);
  assert.match(await upload(7), /must be a string/);
  const steps = [{ kind: 'upload', selector: 'input', files: [{ path: 'file-link' }] }];
  assert.match(await lease.fails('batch', { steps }), /No file is at/);
  const lost = { leaseId: 'gone', selector: 'input', files: [{ path: 'note.txt' }] };
  assert.match(await mcp.fails('upload', lost), /lease/i);
});

test('a PDF and a screenshot are saved, and with a blank path are given as usual', async () => {
  await lease.call('pdf', { path: 'page.pdf' });
  await lease.call('screenshot', { path: join(other, 'page.png') });
  assert.equal(readFileSync(join(work, 'page.pdf'), 'latin1').slice(0, 4), '%PDF');
  assert.equal(readFileSync(join(other, 'page.png'), 'latin1').slice(1, 4), 'PNG');
  assert.equal((await mcp.answer('screenshot', { leaseId: lease.leaseId, path: '' })).content[0].type, 'image');
});

test('nothing is written elsewhere, nothing is replaced, and a failure leaves no file', async () => {
  const before = readdirSync(work);
  for (const path of ['../work-private/a.pdf', join(outside, 'a.pdf'), 'folder-link/a.pdf', 'state/a', 'no/a', '..']) {
    assert.match(await lease.fails('pdf', { path }), /within the folders that you may use/, path);
  }
  for (const path of ['note.txt', 'file-link', 'dangling-link', '.']) {
    assert.match(await lease.fails('pdf', { path }), /never replaced/, path);
  }
  assert.match(await lease.fails('download', { path: 'a.csv' }), /needs a `downloadId`/);
  assert.match(await lease.fails('download', { path: 'a.csv', downloadId: 'd9' }), /download/);
  assert.deepEqual([readdirSync(work), readdirSync(outside)], [before, ['diary.txt']]);
  assert.equal(readFileSync(join(outside, 'diary.txt'), 'utf8'), 'A diary');
  assert.equal(readFileSync(join(work, 'note.txt'), 'utf8'), 'A note');
});
