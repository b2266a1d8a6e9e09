// One walk through the operations, for every door to take.
import assert from 'node:assert/strict';
import { until } from '../support/index.js';

export const PNG = Buffer.from('89504e47', 'hex');

const SHOP = `<title>Oyster bar</title><h1>Tide table</h1><a href="/tides.json" download>Get tides</a>
<input id="name" aria-label="Name" onkeydown="event.key === 'Enter' && say('entered ' + this.value)">
<input id="file" type="file" aria-label="Menu" onchange="this.files[0].text().then((text) => say('got ' + text))">
<button id="buy" onclick="say('bought')" onmouseenter="say('hovered')">Buy</button>
<button id="ask" onclick="say('sure ' + confirm('Sure?'))">Ask</button>
<div id="from" onmousedown="say('grabbed')">From</div><div id="to" onmouseup="say('dropped')">To</div>
<p id="said"></p><div style="height: 3000px"></div>
<script>
  const say = (text) => said.append(text + '; ');
  onscroll = () => say('scrolled');
  console.log('shucked');
</script>`;

/**
 * `call(kind, fields)` takes flat fields and gives the answer as text; `file(kind, fields)` gives a file's bytes.
 * Both throw on a failure.
 */
export async function tour(site, { call, file }) {
  const url = site.page(SHOP);
  site.route('/tides.json', '{"low":4}');
  assert.match(await call('markdown', { url }), /# Tide table/);
  assert.match(await call('links', { url }), /\/tides\.json/);
  assert.match(await call('scrape', { url, selectors: ['h1'] }), /Tide table/);
  assert.match(await call('extract', { url, prompt: 'the heading' }), /Tide table/);

  const [, leaseId] = /leaseId"?: ?"?([^\s"]+)/.exec(await call('open', { dialogs: 'ask' }));
  const step = (kind, fields) => call(kind, { leaseId, ...fields });
  const causes = async (kind, fields, text) => {
    await step(kind, fields);
    await step('wait', { text });
  };
  assert.match(await step('navigate', { url }), /Oyster bar|Tide table/);
  const [, ref] = /button \\?"Buy\\?" \[(\w+)\]/.exec(await step('snapshot'));
  await causes('hover', { ref }, 'hovered');
  await causes('click', { ref }, 'bought');
  await step('fill', { selector: '#name', value: 'Pearl' });
  await step('type', { selector: '#name', text: 's' });
  await causes('press', { key: 'Enter' }, 'entered Pearls');
  const steps = [
    { kind: 'fill', selector: '#name', value: 'Shell' },
    { kind: 'press', key: 'Enter' },
  ];
  await causes('batch', { steps }, 'entered Shell');
  await causes('drag', { selector: '#from', to: { selector: '#to' } }, 'dropped');
  await step('click', { selector: '#ask', observe: true });
  await causes('dialog', { accept: true }, 'sure true');
  const files = [{ name: 'menu.txt', contentType: 'text/plain', base64: btoa('rockefeller') }];
  await causes('upload', { selector: '#file', files }, 'got rockefeller');

  await step('click', { selector: 'a' });
  await until(async () => /\bd1\b.*complete/s.test(await step('download')));
  assert.equal(String(await file('download', { leaseId, downloadId: 'd1' })), '{"low":4}');
  assert.deepEqual((await file('screenshot', { leaseId })).subarray(0, 4), PNG);
  assert.equal(String((await file('pdf', { leaseId })).subarray(0, 4)), '%PDF');

  await causes('scroll', { deltaX: 0, deltaY: 500 }, 'scrolled');
  assert.match(await step('read'), /# Tide table/);
  assert.match(await step('inspect', { ref }), /<button/);
  assert.match(await step('logs', { source: 'console' }), /shucked/);
  assert.ok((await step('tabs', { action: 'list' })).includes(url));
  assert.ok((await step('status')).includes(leaseId));
  assert.match(await step('share', { agentId: 'other', sessionId: 'one' }), /"tabs":"own"/);
  assert.match(await step('unshare', { agentId: 'other', sessionId: 'one' }), /"shares":\[\]/);
  assert.match(await step('suspend'), /"state":"suspended"/);
  assert.match(await step('resume'), /"lost":\[/);
  assert.match(await step('prepare'), /"state":"ready"/);
  assert.match(await step('read'), /# Tide table/);
  await step('close');
  await assert.rejects(step('snapshot'), /LeaseNotFound/);
}
