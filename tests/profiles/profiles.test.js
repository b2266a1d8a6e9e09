import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { click, tabsOf, treeOf } from '../browsing/pages.js';
import { PROVIDERS, resultOf, startStack } from '../support/index.js';
import { blobBytes } from '../support/stored.js';

const DATABASE = `const opening = indexedDB.open('auth', 3);
  const opened = new Promise((resolve) => (opening.onsuccess = () => resolve(opening.result)));
  const done = () => document.body.append('Done');`;

/** Stores a little of everything. */
const SIGN_IN = `<body><script>${DATABASE}
  localStorage.token = 'tok "🦪"';
  document.cookie = 'script=1; max-age=3600';
  document.cookie = 'chip=2; Secure; SameSite=None; Partitioned';
  opening.onupgradeneeded = () => {
    const user = { id: 7, since: new Date(0), key: Uint8Array.of(1, 2), roles: new Map([['a', new Set([1n])]]), photo: new Blob(['png']) };
    user.self = user;
    const users = opening.result.createObjectStore('users', { keyPath: 'id' });
    users.createIndex('since', 'since');
    users.put(user);
  };
  opened.then(done)</script>`;

const SHOW = `<body><script>${DATABASE}
  document.body.append('Cookies: ', document.cookie.split('; ').sort().join(), ' Token: ', localStorage.token ?? 'none', ' ');
  opened.then((database) => {
    if (!database.objectStoreNames.length) return done();
    database.transaction('users').objectStore('users').index('since').get(new Date(0)).onsuccess = async ({ target: { result: user } }) => {
      document.body.append(['User:', user.key, typeof [...user.roles.get('a')][0], await user.photo.text(), user.self === user, ''].join(' '));
      done();
    };
  })</script>`;

const SIGNED_IN = /Cookies: chip=2,script=1 Token: tok "🦪" User: 1,2 bigint png true/;

for (const provider of PROVIDERS) {
  describe(provider, () => {
    let stack, site, show;
    before(async () => {
      ({ site } = stack = await startStack({ provider }));
      show = site.page(SHOW);
    });
    after(() => stack.stop());
    const agentOf = () => stack.agent({ profiles: ['work'] });
    const PROFILE = { profile: 'work' };

    async function visit(lease, url) {
      await lease.call({ kind: 'navigate', url });
      await lease.call({ kind: 'wait', text: 'Done' });
      return treeOf(lease);
    }

    async function visitAfresh(agent, url) {
      await using lease = await agent.open(null, PROFILE);
      return await visit(lease, url);
    }

    test("a team's next lease is signed in without loading the site, and another team's is not", async () => {
      const agent = agentOf();
      const first = await agent.open(null, PROFILE);
      const headers = { 'content-type': 'text/html; charset=utf-8', 'set-cookie': 'session=3; HttpOnly' };
      await visit(
        first,
        site.page((_, response) => response.writeHead(200, headers).end(SIGN_IN)),
      );
      await first.call({
        kind: 'navigate',
        url: site.crossSite(site.page('<link rel="icon" href="data:,">Elsewhere')),
      });
      const requests = site.requests.length;
      await first.close();

      await using second = await agent.open(null, PROFILE);
      assert.deepEqual(site.requests.slice(requests), []);
      assert.deepEqual(
        (await tabsOf(second)).map(({ tabId, url }) => [tabId, url]),
        [['t1', 'about:blank']],
      );
      assert.deepEqual((await second.call({ kind: 'logs', source: 'network' })).entries, []);
      assert.match(await visit(second, show), SIGNED_IN);
      assert.match(site.hits(new URL(show).pathname).at(-1).headers.cookie, /session=3/);
      assert.match(await visitAfresh(agentOf(), show), /Cookies: Token: none Done/);
    });

    if (provider !== 'onbox') return;

    test('a save is not held up by an open dialog, nor lost in a restart', async () => {
      const agent = agentOf();
      const lease = await agent.open(null, { ...PROFILE, dialogs: 'ask' });
      await visit(lease, site.page(`<meta charset="utf-8"><button onclick="confirm('Sure?')">Ask</button>${SIGN_IN}`));
      await stack.restartWorker();
      await click(lease, 'button');
      await lease.close();
      assert.match(await visitAfresh(agent, show), SIGNED_IN);
    });

    test('a page that is open gives its true storage, though it has replaced the builtins or is sandboxed', async () => {
      const lying = `<script>Storage.prototype.getItem = () => 'forged'; indexedDB.databases = async () => []</script>`;
      const headers = { 'content-type': 'text/html', 'content-security-policy': 'sandbox' };
      for (const last of [`${lying}Done`, (_, response) => response.writeHead(200, headers).end('Done')]) {
        const agent = agentOf();
        const lease = await agent.open(null, PROFILE);
        await visit(lease, site.page(`<meta charset="utf-8">${SIGN_IN}`));
        await visit(lease, site.page(last));
        await lease.close();
        assert.match(await visitAfresh(agent, show), SIGNED_IN);
      }
    });

    test('a large profile that is replaced or deleted leaves none of its bytes stored', async () => {
      const path = `/v1/teams/${agentOf().teamId}/profiles/work`;
      const localStorage = [{ name: 'cache', value: 'x'.repeat(700_000) }];
      const put = () =>
        stack.admin.request('PUT', path, { cookies: [], origins: [{ origin: site.origin, localStorage }] });
      resultOf(await put());
      const once = blobBytes(stack, 'Team');
      assert.ok(once > 700_000);
      resultOf(await put());
      assert.equal(blobBytes(stack, 'Team'), once);
      await stack.admin.request('DELETE', path);
      assert.equal(blobBytes(stack, 'Team'), 0);
    });

    test('a database that can no longer be saved keeps its last good copy', async () => {
      const agent = agentOf();
      await visitAfresh(agent, site.page(SIGN_IN));
      await visitAfresh(
        agent,
        site.page(`<body><script>${DATABASE} opened.then((database) => {
        const transaction = database.transaction('users', 'readwrite');
        transaction.objectStore('users').put({ id: 8, odd: new DOMPoint() });
        transaction.oncomplete = done;
      })</script>`),
      );
      assert.match(await visitAfresh(agent, show), SIGNED_IN);
    });

    test("two leases keep each other's logins, and a sign-out is saved", async () => {
      const agent = agentOf();
      const storing = (code) => site.page(`<script>${code}; document.write('Done')</script>`);
      await visitAfresh(agent, storing(`localStorage.old = 1; document.cookie = 'old=1'`));
      const [one, other] = await Promise.all([agent.open(null, PROFILE), agent.open(null, PROFILE)]);
      await visit(
        one,
        storing(`localStorage.one = 1; localStorage.removeItem('old'); document.cookie = 'old=; max-age=0'`),
      );
      await visit(other, storing(`localStorage.other = 1; document.cookie = 'other=1'`));
      await one.close();
      await other.close();
      const list = storing(`document.write(Object.keys(localStorage).sort(), ' ', document.cookie, ' ')`);
      assert.match(await visitAfresh(agent, list), /\none,other other=1 Done/);
    });

    test("Playwright's storageState is imported, less any cookie that the browser refuses", async () => {
      const agent = agentOf();
      const cookie = { domain: '127.0.0.1', path: '/', expires: -1, httpOnly: false, secure: false, sameSite: 'Lax' };
      const records = [
        { key: 'plain', value: { a: 1 } },
        { key: 'dated', valueEncoded: { o: [{ k: 'at', v: { d: '2020-01-02T00:00:00.000Z' } }], id: 1 } },
      ];
      const state = {
        cookies: [
          { ...cookie, name: 'good', value: '1' },
          { ...cookie, name: 'bad;', value: '\n' },
        ],
        origins: [
          {
            origin: site.origin,
            localStorage: [{ name: 'token', value: 'imported' }],
            indexedDB: [
              { name: 'auth', version: 3, stores: [{ name: 'kv', autoIncrement: false, indexes: [], records }] },
            ],
          },
        ],
      };
      resultOf(await stack.admin.request('PUT', `/v1/teams/${agent.teamId}/profiles/work`, state));
      const page = site.page(`<body><script>${DATABASE} opened.then((database) => {
        database.transaction('kv').objectStore('kv').getAll().onsuccess = ({ target: { result: [dated, plain] } }) => {
          document.body.append([document.cookie, localStorage.token, dated.at.getUTCFullYear(), plain.a, 'Done'].join(' '));
        };
      })</script>`);
      assert.match(await visitAfresh(agent, page), /good=1 imported 2020 1 Done/);
    });

    test("a site's service worker does not run while its storage is saved", async () => {
      const agent = agentOf();
      const worker = site.route(
        '/worker.js',
        `onactivate = () => clients.claim(); onfetch = (event) => event.waitUntil(fetch('/seen'))`,
      );
      const lease = await agent.open(null, PROFILE);
      await visit(
        lease,
        site.page(`<body><script>localStorage.token = 'kept'; navigator.serviceWorker.register('${worker}');
        navigator.serviceWorker.oncontrollerchange = () => document.body.append('Done')</script>`),
      );
      await lease.call({ kind: 'wait', networkIdle: true });
      const seen = site.hits('/seen').length;
      await lease.close();
      assert.equal(site.hits('/seen').length, seen);
      assert.match(await visitAfresh(agent, show), /Token: kept/);
    });
  });
}
