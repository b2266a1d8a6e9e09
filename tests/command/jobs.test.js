// Three whole jobs, done as an agent does them: over stdio, from what each answer says.
import assert from 'node:assert/strict';
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { tempDir } from '../support/index.js';
import { overStdio, ownSettings, refOf, sourced, untilStopped } from './command.js';
import { BOATS, PASSWORD, REPORT, startHarbour } from './harbour.js';

const harbour = await startHarbour();
const settings = ownSettings(harbour.settings);
after(() => untilStopped(settings).finally(harbour.stop));

test('research across several pages', async () => {
  await using mcp = await overStdio(settings, [], { mode: { pin: '2026-07-28' } });
  const lease = await mcp.open(`${harbour.origin}/fleet`);
  const boatsIn = (text) => text.match(/http:\S+\/boats\/\w+/g);
  const links = boatsIn(await lease.call('read'));
  assert.match(await lease.call('click', { ref: refOf(lease.page, 'link "Next"') }), /Fleet, continued/);
  links.push(...boatsIn(await lease.call('read')));
  await lease.call('close');

  const articles = await Promise.all(links.map((url) => mcp.call('markdown', { url })));
  const lengths = articles.map((text) => [/^# (\w+)/m.exec(text)[1], Number(/(\d+) metres/.exec(text)[1])]);
  assert.deepEqual(Object.fromEntries(lengths), BOATS);
});

test('a form behind a login, with a password that the agent never sees and a login that lasts', async () => {
  const grants = ['--secrets', 'harbour', '--profiles', 'ines'];
  {
    await using mcp = await overStdio(settings, grants);
    const { admin, ask } = sourced(settings.OYSTER_STATE_DIR);
    await ask(admin, '/v1/teams/local/secrets/harbour', { value: PASSWORD, hosts: ['127.0.0.1'] }, 'PUT');

    const lease = await mcp.open(`${harbour.origin}/book`, { profile: 'ines' });
    const form = await lease.call('batch', {
      steps: [
        { kind: 'fill', ref: refOf(lease.page, 'textbox "User"'), value: 'ines' },
        { kind: 'fill', ref: refOf(lease.page, 'textbox "Password"'), secret: 'harbour' },
        { kind: 'click', ref: refOf(lease.page, 'button "Sign in"') },
      ],
    });
    const receipt = await lease.call('batch', {
      steps: [
        { kind: 'fill', ref: refOf(form, '"Boat"'), value: 'Skua' },
        { kind: 'fill', ref: refOf(form, '"Day"'), value: '2027-05-04' },
        { kind: 'fill', ref: refOf(form, 'checkbox "Bicycle"'), value: true },
        { kind: 'click', ref: refOf(form, 'button "Book"') },
      ],
    });
    assert.match(receipt, /Your booking is number 1/);
    assert.deepEqual(harbour.bookings, [{ boat: 'Skua', day: '2027-05-04', bicycle: 'on' }]);
  }
  await untilStopped(settings);

  await using later = await overStdio(settings, grants);
  assert.match((await later.open(`${harbour.origin}/book`, { profile: 'ines' })).page, /Book a crossing/);
});

test('a download that is then uploaded', async () => {
  const folder = realpathSync(tempDir());
  await using mcp = await overStdio(settings, [folder]);
  const reports = await mcp.open(`${harbour.origin}/reports`);
  await reports.call('click', { ref: refOf(reports.page, 'link "Fares"') });
  const downloadId = /(\w+) "fares.csv"/.exec(await reports.call('download'))[1];
  const path = /^path: (.+)$/m.exec(await reports.call('download', { downloadId, path: 'fares für Mai.csv' }))[1];
  assert.equal(path, join(folder, 'fares für Mai.csv'));
  assert.equal(readFileSync(path, 'utf8'), REPORT);
  await reports.call('close');

  const desk = await mcp.open(`${harbour.origin}/desk`);
  await desk.call('upload', { ref: refOf(desk.page, '"Document"'), files: [{ path }] });
  assert.match(await desk.call('click', { ref: refOf(desk.page, 'button "Send"') }), /Thank you for fares für Mai/);
  assert.deepEqual(harbour.received, [{ name: 'fares für Mai.csv', type: 'text/csv', bytes: Buffer.from(REPORT) }]);
});
