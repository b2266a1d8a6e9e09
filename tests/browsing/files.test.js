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
        `const a = document.createElement('a'); a.href = ${href}; a.download = 'made.txt'; a.click(); window.URL.revokeObjectURL(a.href)`;
      await using lease = await open(`<meta http-equiv="content-security-policy" content="connect-src 'none'">
        <a id="link" download="named.txt" href="${site.page('Linked')}">Link</a>
        <a id="tab" target="_blank" href="${site.route('/table.csv', serving(gzipSync(latin), zipped))}">Tab</a>
        <form method="post" action="${site.page(serving('Posted', attachment('posted.txt')))}"><button id="form">Form</button></form>
        <button id="blob" onclick="${save(`window.URL.createObjectURL(new Blob([Uint8Array.of(${[...latin]})], {type: 'text/plain'}))`)}">Blob</button>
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
      assert.equal((await lease.call({ kind: 'download' })).downloads.length, 5);
    });

    test('a batch of clicks gets every download, though Chromium allows a page only ten a second', async () => {
      for (const [href, clicks, atOnce] of [
        [`'${site.page('Bill')}?' + count`, 7, 3],
        [`URL.createObjectURL(new Blob(['Bill']))`, 15, 6],
      ]) {
        await using lease = await open(`<button>Get</button><script>let count = 0; onclick = () => {
          for (let n = 0; n < ${atOnce}; n++) Object.assign(document.createElement('a'), { download: ++count + '.txt', href: ${href} }).click();
        }</script>`);
        await lease.call({ kind: 'batch', steps: Array(clicks).fill({ kind: 'click', selector: 'button' }) });
        const states = async () => (await lease.call({ kind: 'download' })).downloads.map(({ state }) => state);
        await until(async () => !(await states()).includes('in_progress'));
        assert.deepEqual(await states(), Array(clicks * atOnce).fill('completed'));
      }
    });

    test("a page's own file comes once, from a frame, from a popup and after a restart", async () => {
      const inner = site.page(`<button>Save</button><script>document.querySelector('button').onclick = () => {
        const href = URL.createObjectURL(new Blob(['Tide']));
        Object.assign(document.createElement('a'), { download: 'a.txt', href }).click();
        URL.revokeObjectURL(href);
      }</script>`);
      await using lease = await open(`<iframe src="${inner}"></iframe><a onclick="window.open('${inner}')">More</a>`);
      const saves = async (downloadId) => {
        await click(lease, 'button');
        assert.equal(String(await lease.call({ kind: 'download', downloadId })), 'Tide');
        assert.equal((await lease.call({ kind: 'download' })).downloads.at(-1).downloadId, downloadId);
      };
      await saves('d1');
      await click(lease, 'a');
      await lease.call({ kind: 'tabs', action: 'select', tabId: 't2' });
      await saves('d2');
      // The local binding's browsers end with workerd.
      if (provider === 'binding') return;
      await stack.restartWorker();
      await saves('d3');
      await lease.call({ kind: 'tabs', action: 'select', tabId: 't1' });
      await saves('d4');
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

    test('a download that its page gives up fails, and one that never ends does not keep the tab', async () => {
      const endless = site.page((_, response) =>
        response.writeHead(200, attachment('endless.bin')).write(Buffer.alloc(2000)),
      );
      await using lease =
        await open(`<button id="add" onclick="this.after(Object.assign(document.createElement('iframe'), {src: '${endless}'}))">Add</button>
        <button id="remove" onclick="document.querySelector('iframe').remove()">Remove</button>`);
      await click(lease, '#add');
      await until(async () => (await lease.call({ kind: 'download' })).downloads.length);
      await click(lease, '#remove');
      assert.match((await lease.fails({ kind: 'download', downloadId: 'd1' })).message, /went elsewhere/);
      await lease.call({ kind: 'navigate', url: endless });
      assert.match(
        (await lease.call({ kind: 'navigate', url: site.page('Free'), observe: true, timeoutMs: 12_000 })).changes,
        /Free/,
      );
      assert.equal((await lease.fails({ kind: 'download', downloadId: 'd2' })).reason, 'download_failed');
    });

    test("a form is sent whole, though its files are too large to pass in one of the browser's messages", async () => {
      const sizes = [];
      const action = site.page((_, response, body) => response.end(`Got ${sizes.push(body.length)}`));
      const agent = stack.agent();
      const url = site.page(
        `<form method="post" enctype="multipart/form-data" action="${action}"><input type="file" name="f"><button>Send</button></form>`,
      );
      await using lease = await agent.open(null);
      // Zeros swell most in JSON. Only the box has no need to hold a request.
      for (const size of provider === 'onbox' ? [3e6, 8e6] : [3e6]) {
        await lease.call({ kind: 'navigate', url });
        const { json } = await agent.request(
          'POST',
          `/v1/leases/${lease.leaseId}/files?name=zeros`,
          Buffer.alloc(size),
        );
        await lease.call({ kind: 'upload', selector: 'input', files: [{ fileId: json.fileId }], timeoutMs: 90_000 });
        assert.match((await click(lease, 'button', { timeoutMs: 90_000 })).changes, /Got/);
        assert.ok(sizes.at(-1) > size);
      }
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
