// The console's own pages: signing in, the list, the timeline, usage and settings.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, test } from 'node:test';
import { resultOf, startStack, tempDir, until } from '../support/index.js';
import { at, reportingPage } from './pages.js';
import { startPeople } from './person.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const stack = await startStack();
const people = await startPeople(stack);
after(() => Promise.all([people.stop(), stack.stop()]));
afterEach(() => assert.deepEqual(people.faults.splice(0), []));

const handOff = (agent, lease, reason) =>
  agent.request('POST', `/v1/leases/${lease.leaseId}/handoff`, { reason }).then(resultOf);

test('every file of the console is served, under a policy that allows nothing inline', async () => {
  const root = new URL('../../src/worker/console/', import.meta.url);
  for (const name of readdirSync(root, { recursive: true }).filter((file) => /\.(html|css|js|svg)$/.test(file))) {
    const { bytes, headers } = await stack.request(undefined, 'GET', `/console/${name}`);
    assert.ok(bytes.equals(readFileSync(new URL(name, root))), name);
    assert.match(
      headers.get('content-security-policy'),
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
  }
  assert.equal((await stack.request(undefined, 'GET', '/console/tsconfig.json')).status, 404);
});

test('a token signs in from the address or when pasted, and a bad one says what is wrong', async () => {
  const agent = stack.agent();
  const { token } = stack.member(agent.teamId, 'Zoë');
  await using person = await people.arrive(`token=${token}`);
  await person.sees('Zoë');
  assert.equal(await person.evaluate('location.hash'), '');
  await person.run((hash) => void (location.hash = hash), `token=${stack.member('others', 'Eve').token}`);
  await person.sees('would sign you in as Eve of others');
  await person.press('Cancel');
  await person.sees('Zoë', '.who');
  await person.press('Sign out');
  const expired = stack.token({ role: 'member', teamId: 't', memberId: 'm', exp: 1 });
  for (const [pasted, answer] of [
    ['hello', 'not a token'],
    [agent.token, 'for people'],
    [expired, 'expired'],
  ]) {
    await person.fill('Token', pasted);
    await person.press('Sign in');
    await person.sees(answer, '.problem');
  }
  await person.fill('Token', ` Bearer ${token} `);
  await person.press('Sign in');
  await person.sees('No open leases');
});

test('those that need a person come first, text stays text, and the timeline holds nothing typed', async () => {
  const page = reportingPage(stack.site, `<title>${MARKUP}</title><input ${at(0)}>`);
  const busy = stack.agent({ agentId: 'busy' });
  const stuck = stack.agent({ teamId: busy.teamId, agentId: `<b>stuck` });
  await using _first = await busy.open();
  await using lease = await stuck.open(page.url);
  await lease.call({ kind: 'fill', selector: 'input', value: 'private words' });
  await handOff(stuck, lease, MARKUP);
  await using person = await people.arrive(`token=${stack.member(busy.teamId).token}`);
  await person.press('<b>stuck');
  assert.match(await person.text('.rail'), /stuck[^]*Needs a person[^]*busy[^]*Agent at work/);
  for (const place of ['.reason', '.request', '.tabs']) await person.sees(MARKUP, place);
  await person.sees('Filled a field', '.timeline');
  assert.match(await person.text('.timeline'), /Asked for a person[^]*Filled a field/);
  assert.doesNotMatch(await person.text(), /private words/);

  await person.takeOver();
  await person.press('Done');
  await person.fill('Note (optional)', 'Not today');
  await person.press('I did not do what it asked');
  await person.press('Hand back');
  const [{ note, refused }] = (await lease.call({ kind: 'wait', handback: true })).events;
  assert.deepEqual([note, refused], ['Not today', true]);
  await lease.close();
  await person.sees('The agent closed it.');
});

test('the view and a member’s control come back after a restart', async () => {
  const page = reportingPage(
    stack.site,
    `<script>paint('f00')</script><button ${at(0)} onclick="paint('0f0')"></button>`,
  );
  const agent = stack.agent();
  await using _lease = await agent.open(page.url);
  await using person = await people.watch(stack.member(agent.teamId).token);
  await person.takeOver();
  await person.seesColour('f00');
  await stack.killWorker();
  await person.clickPage(100, 20);
  await person.seesColour('0f0');
  await person.done();
});

test('a suspended lease says so, and its view comes back when it is resumed', async () => {
  const agent = stack.agent();
  await using lease = await agent.open(reportingPage(stack.site, `<script>paint('f00')</script>`).url);
  await using person = await people.watch(stack.member(agent.teamId).token);
  await person.seesColour('f00');
  await lease.call({ kind: 'suspend' });
  await person.sees('until its agent resumes it');
  await lease.call({ kind: 'resume' });
  await person.sees('Agent at work', '.title');
  await person.seesColour('f00');
});

test('an admin sets limits, hosts, secrets and profiles, sees usage against credit, and ends a lease', async () => {
  const agent = stack.agent();
  const read = (route) => stack.admin.request('GET', `/v1/teams/${agent.teamId}${route}`).then(resultOf);
  await using _lease = await agent.open();
  await using person = await people.arrive(`token=${stack.admin.token}`);
  await person.fill('Team id', ` ${agent.teamId} `);
  await person.press('Continue');
  await person.press('agent');
  await person.press('End lease');
  await person.sees('End this lease?');
  await person.press('End lease');
  await person.sees('An admin ended it.');

  await person.press('Settings');
  await person.fill('Leases at once', '7');
  await person.fill('Credit, in hours', '1.5');
  await person.press('Save limits');
  await person.fill('Denied hosts', 'not/a/host');
  await person.press('Save hosts');
  await person.sees('no scheme, port or path', '.problem:not(:empty)');
  await person.fill('Denied hosts', 'Ads.example.com,\n\n *.example.org');
  await person.press('Save hosts');
  const { denyHosts, ...limits } = await until(() =>
    read('').then((team) => team.denyHosts.length && team.creditMs && team),
  );
  assert.deepEqual(limits, { maxConcurrent: 7, creditMs: 5_400_000, allowHosts: null });
  assert.deepEqual(denyHosts.sort(), ['*.example.org', 'ads.example.com']);

  await until(() => person.evaluate(`!document.querySelector('form[aria-busy]')`));
  await stack.setTeam(agent.teamId, { maxConcurrent: 8 });
  await person.press('Save hosts');
  await person.sees('Somebody has changed this', '.problem:not(:empty)');

  await person.press('Add a secret');
  for (const [label, value] of Object.entries({ Name: 'shop', Value: 'open sesame', Hosts: 'shop.example' })) {
    await person.fill(label, value);
  }
  await person.press('Save');
  await person.sees('shop.example', 'table');
  await person.press('Delete shop');
  await person.press('Delete');
  await until(async () => (await read('/secrets')).secrets.length === 0);

  const file = join(tempDir(), 'state.json');
  const cookie = {
    name: 'id',
    value: '1',
    domain: 'shop.example',
    path: '/',
    expires: -1,
    httpOnly: true,
    secure: true,
    sameSite: 'Lax',
  };
  writeFileSync(file, JSON.stringify({ cookies: [cookie], origins: [] }));
  await person.press('Import a profile');
  await person.fill('Name', 'buyer');
  const { result } = await person.send('Runtime.evaluate', { expression: `document.querySelector('[type=file]')` });
  await person.send('DOM.setFileInputFiles', { objectId: result.objectId, files: [file] });
  await person.press('Save');
  await person.sees('buyer', 'table');
  assert.equal((await read('/profiles')).profiles[0].cookies, 1);

  await person.press('Usage');
  await person.sees('1 h 30 min', '.figures');
  assert.match(
    await person.run(() => document.querySelector('.chart svg').ariaLabel),
    /^[\d.]+ (s|min) used of 1 h 30 min$/,
  );
  assert.equal(await person.evaluate('localStorage.length'), 0);
});
