import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { after, before, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { PROVIDERS, startStack, until } from '../support/index.js';
import { click, eventOf, tabsOf, treeOf } from './pages.js';

const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
const serving = (body, headers) => (_, response) => response.writeHead(200, headers).end(body);
const attachment = (name) => ({ 'content-disposition': `attachment; filename="${name}"` });

for (const provider of PROVIDERS) {
  describe(provider, () => {
    let stack, site;
    before(async () => ({ site } = stack = await startStack({ provider })));
    after(() => stack.stop());
    const open = (html, fields) => stack.agent().open(site.page(html), fields);

    /** The name and bytes of the download that a result tells of. */
    async function received(lease, result) {
      const download = eventOf(result, 'download');
      assert.ok(download, JSON.stringify(result));
      const { bytes } = await lease.send({ kind: 'download', downloadId: download.downloadId });
      return [download.name, bytes];
    }

    test('navigating to a download succeeds, says so, and leaves the page', async () => {
      await using lease = await open('Start');
      const body = randomBytes(3 << 20);
      const url = site.page(serving(body, attachment('ledger.bin')));
      const result = await lease.call({ kind: 'navigate', url, observe: true });
      assert.equal(result.url, lease.opened.url);
      const [name, bytes] = await received(lease, result);
      assert.deepEqual([name, digest(bytes)], ['ledger.bin', digest(body)]);
      const { downloads } = await lease.call({ kind: 'download' });
      assert.deepEqual(downloads, [{ downloadId: 'd1', name: 'ledger.bin', bytes: body.length, state: 'completed' }]);
      assert.equal(site.hits(new URL(url).pathname).length, 1);
      assert.match(await treeOf(lease), /Start/);
    });

    test('a download is caught however the page starts it', async () => {
      const latin = Buffer.from('mar\xe9e', 'latin1');
      const zipped = { 'content-type': 'text/csv', 'content-encoding': 'gzip' };
      const save = (href) =>
        `const a = document.createElement('a'); a.href = ${href}; a.download = 'made.txt'; a.click(); URL.revokeObjectURL(a.href)`;
      await using lease = await open(`<meta http-equiv="content-security-policy" content="connect-src 'none'">
        <a id="link" download="named.txt" href="${site.page('Linked')}">Link</a>
        <a id="tab" target="_blank" href="${site.route('/table.csv', serving(gzipSync(latin), zipped))}">Tab</a>
        <form method="post" action="${site.page(serving('Posted', attachment('posted.txt')))}"><button id="form">Form</button></form>
        <button id="blob" onclick="${save(`URL.createObjectURL(new Blob([Uint8Array.of(${[...latin]})], {type: 'text/plain'}))`)}">Blob</button>
        <button id="data" onclick="${save(`'data:text/plain,' + 'a'.repeat(3e6)`)}">Data</button>`);
      for (const [id, name, body] of [
        ['link', 'named.txt', 'Linked'],
        ['tab', 'table.csv', latin],
        ['form', 'posted.txt', 'Posted'],
        ['blob', 'made.txt', latin],
        ['data', 'made.txt', 'a'.repeat(3e6)],
      ]) {
        const [told, bytes] = await received(lease, await click(lease, `#${id}`));
        assert.deepEqual([id, told, digest(bytes)], [id, name, digest(body)]);
      }
      assert.equal((await tabsOf(lease)).length, 1);
    });

    test('a download that is cut short fails, and one that is slow is told of and then awaited', async () => {
      await using lease = await open('Start');
      const responses = [];
      const headers = { ...attachment('slow.bin'), 'content-length': 4000 };
      const url = site.page(
        (_, response) => responses.push(response.writeHead(200, headers)) && response.write(Buffer.alloc(2000)),
      );
      const start = async () => eventOf(await lease.call({ kind: 'navigate', url, observe: true }), 'download');
      assert.equal((await start()).state, 'in_progress');
      responses[0].destroy();
      assert.match((await lease.fails({ kind: 'download', downloadId: 'd1' })).message, /cut short/);
      const second = start();
      await until(() => responses[1]);
      responses[1].end(Buffer.alloc(2000));
      await second;
      assert.equal((await lease.call({ kind: 'download', downloadId: 'd2' })).length, 4000);
    });

    test('an upload takes bytes, a stored file or a download, and never a path', async () => {
      const posted = [];
      const action = site.page(async ({ headers }, response, body) => {
        posted.push(...(await new Response(body, { headers }).formData()).getAll('f'));
        response.end('Thanks');
      });
      const agent = stack.agent();
      await using lease = await agent.open(
        site.page(`<form method="post" enctype="multipart/form-data" action="${action}">
        <input type="file" name="f" multiple><button>Send</button></form>`),
      );
      await lease.call({ kind: 'navigate', url: site.page(serving('Down', attachment('down.txt'))) });
      const large = randomBytes(2 << 20);
      const stored = await fetch(`${stack.url}/v1/leases/${lease.opened.leaseId}/files?name=large.bin`, {
        method: 'POST',
        headers: { authorization: `Bearer ${agent.token}` },
        body: large,
      });
      const { fileId } = await stored.json();
      const files = [
        { name: 'a.txt', contentType: 'text/plain', base64: btoa('Inline') },
        { fileId },
        { downloadId: 'd1' },
      ];
      await lease.call({ kind: 'upload', selector: 'input', files });
      assert.equal(
        (await lease.fails({ kind: 'upload', selector: 'input', files: [{ path: 'a.txt' }] }))._tag,
        'InvalidInput',
      );
      await click(lease, 'button');
      const seen = await Promise.all(posted.map(async (file) => [file.name, digest(await file.bytes())]));
      assert.deepEqual(seen, [
        ['a.txt', digest('Inline')],
        ['large.bin', digest(large)],
        ['down.txt', digest('Down')],
      ]);
    });
  });
}
