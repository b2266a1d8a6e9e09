// The URL policy and host lists, as callers meet them, on every provider.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { failureOf, PROVIDERS, startSite, startStack, until } from '../support/index.js';

const canary = await startSite();
const secret = canary.page('<title>Inside</title><h1>Top secret</h1><a href="/secret-link">link</a>');
after(() => canary.stop());

const markdown = (url) => ({ kind: 'markdown', input: { url } });

function assertDenied(failure, reason) {
  assert.deepEqual([failure._tag, failure.reason, failure.httpStatus], ['CloudBrowserUrlDenied', reason, 403]);
  assert.doesNotMatch(JSON.stringify(failure), /secret|ERR_/);
}

for (const provider of PROVIDERS) {
  describe(provider, () => {
    const hasGuardrails = ['binding', 'browser-run'].includes(provider);
    let stack, site, home, onA, onB;
    before(async () => {
      stack = await startStack({ provider });
      site = stack.site;
      home = site.page('<title>Home</title><h1>Home</h1>');
      [onA, onB] = ['a.test', 'b.test'].map((name) => site.crossSite(home, name));
    });
    after(() => stack.stop());

    const redirect = (location) => site.page((_, response) => response.writeHead(302, { location }).end());
    const inside = () => canary.crossSite(secret, 'inside.test');
    async function team(settings, claims) {
      const agent = stack.agent(claims);
      await stack.setTeam(agent.teamId, settings);
      return agent;
    }

    test('a bad URL is refused before anything is held', async () => {
      const agent = stack.agent();
      stack.dns.records.set('nowhere.test', undefined);
      for (const [url, reason] of [
        ['a.test', 'invalid_url'],
        ['about:blank', 'unsupported_scheme'],
        [home.replace('//', '//me:secret@'), 'credentials_in_url'],
        [secret, 'not_public'],
        [secret.replace('127.0.0.1', '0x7f.1.'), 'not_public'],
        [inside(), 'not_public'],
        ['http://nowhere.test/', 'dns_unavailable'],
      ]) {
        for (const kind of ['open', 'links']) assertDenied(await agent.fails({ kind, url }), reason);
      }
      assert.deepEqual((await stack.usage(agent.teamId)).executions, []);
    });

    test('a blocked redirect is a denial that tells no address, and the tab keeps its page', async () => {
      const agent = stack.agent();
      const hits = canary.requests.length;
      assertDenied(await agent.fails({ kind: 'open', url: redirect(secret) }), 'not_public');
      assert.deepEqual(await stack.leases(agent.teamId), []);
      await using lease = await agent.open(home);
      const failure = await lease.fails({ kind: 'navigate', url: redirect(redirect(inside())) });
      assertDenied(failure, 'not_public');
      assert.match(failure.message, /inside\.test/);
      assert.doesNotMatch(failure.message, /127\./);
      assert.match((await lease.call({ kind: 'read' })).text, /Home/);
      assert.equal(canary.requests.length, hits);
    });

    test('a link to a forbidden address is told of, and blocked subresources are in the network log', async () => {
      const hits = canary.requests.length;
      await using lease = await stack.agent().open(site.page(`<img src="${secret}?image"><a href="${secret}">Go</a>`));
      const answer = await lease.send({ kind: 'click', selector: 'a', observe: true });
      assert.match(answer.bytes.toString(), /not on the public internet/);
      const { entries } = await lease.call({ kind: 'logs', source: 'network' });
      assert.match(entries.find(({ url }) => url.endsWith('?image')).failure, /blocked: not_public/);
      assert.equal(canary.requests.length, hits);
    });

    test("a team's lists and a token's only narrow, and deny wins", async () => {
      const agent = await team({ allowHosts: ['*.test', '127.0.0.1'], denyHosts: ['b.test'] });
      await using lease = await agent.open(onA);
      for (const url of [onB, redirect(onB), site.crossSite(home, 'localhost')]) {
        assertDenied(await lease.fails({ kind: 'navigate', url }), 'not_allowed');
      }
      assertDenied(await lease.fails({ kind: 'navigate', url: secret }), 'not_public');

      const narrow = stack.agent({ teamId: agent.teamId, allowHosts: [' 127.0.0.1', 'B.test.'] });
      await using narrowed = await narrow.open(home);
      for (const url of [onA, redirect(onA), onB]) {
        assertDenied(await narrowed.fails({ kind: 'navigate', url }), 'not_allowed');
      }
    });

    test(`a tightened list ${hasGuardrails ? 'ends' : 'binds'} open leases`, async () => {
      const agent = await team({ denyHosts: ['localhost'] });
      const target = site.page('fetched');
      const fetcher = `fetch('${site.crossSite(target)}', { mode: 'no-cors', cache: 'no-store' })
        .then(() => 'reached', () => 'refused').then((outcome) => this.after(outcome))`;
      await using lease = await agent.open(site.page(`<button onclick="${fetcher}">Fetch</button>`));
      await stack.setTeam(agent.teamId, { denyHosts: null });
      await lease.call({ kind: 'click', selector: 'button' });
      await lease.call({ kind: 'wait', text: 'reached' });

      await stack.setTeam(agent.teamId, { denyHosts: ['b.test'] });
      if (hasGuardrails) {
        assert.equal((await lease.fails({ kind: 'snapshot' }))._tag, 'CloudBrowserLeaseNotFound');
        await until(async () => (await stack.usage(agent.teamId)).executions[0].state === 'settled');
      } else {
        await lease.call({ kind: 'click', selector: 'button' });
        await lease.call({ kind: 'wait', text: 'refused' });
      }
      assert.equal(site.hits(new URL(target).pathname).length, 1);
    });

    test('a Quick Read gives nothing that came from a forbidden address', async () => {
      const agent = stack.agent();
      const url = redirect(secret);
      for (const read of [
        markdown(url),
        { kind: 'links', url },
        { kind: 'scrape', input: { url, selectors: ['h1'] } },
      ]) {
        assertDenied(await agent.fails(read), 'not_public');
      }
      const scripted = await agent.send(markdown(site.page(`<script>location = '${secret}'</script>`)));
      assert.doesNotMatch(scripted.bytes.toString(), /Top secret/);
      assert.match((await agent.call(markdown(redirect(home)))).text, /Home/);
    });

    test("a Quick Read obeys the team's lists on every request", async () => {
      const image = site.route('/quick-image', '');
      const page = site.page(`<h1>Read me</h1><script src="${site.crossSite(image)}"></script>`);
      const agent = await team({ denyHosts: ['b.test'] });
      for (const url of [onB, redirect(onB)]) assertDenied(await agent.fails(markdown(url)), 'not_allowed');
      assert.match((await agent.call(markdown(page))).text, /Read me/);
      assert.equal(site.hits('/quick-image').length, 0);
      await stack.agent().call(markdown(page));
      assert.equal(site.hits('/quick-image').length, 1);
    });

    if (provider === 'browser-run') {
      test('host lists go to the provider as guardrails, or are refused', async () => {
        const agent = await team({ allowHosts: ['*.test'], denyHosts: ['b.test'] });
        await using _ = await agent.open(onA);
        assert.deepEqual([...stack.browserRun.sessions.values()].at(-1).guardrails, {
          allowedDomains: ['*.test'],
          deniedDomains: ['b.test'],
        });
        const many = Array.from({ length: 51 }, (_, index) => `host-${index}.test`);
        const patched = await stack.admin.request('PATCH', `/v1/teams/${agent.teamId}`, { denyHosts: many });
        assert.match(failureOf(patched).message, /cannot enforce denyHosts with more than 50/);
        const long = stack.agent({ allowHosts: [...many, 'a.test'] });
        assert.match((await long.fails({ kind: 'open', url: onA })).message, /cannot enforce allowHosts/);
      });
    }

    if (provider === 'onbox') {
      test('entries are cleaned, and a bad one says what to write and changes nothing', async () => {
        const { teamId } = stack.agent();
        const typed = [' A.Test. ', 'a.test', '*.Bücher.test\r\n', '0x7f.1', '::1', 'LocalHost'];
        const clean = ['a.test', '*.xn--bcher-kva.test', '127.0.0.1', '[::1]', 'localhost'];
        assert.deepEqual((await stack.setTeam(teamId, { allowHosts: typed })).allowHosts, clean);
        for (const [denyHosts, advice] of [
          [['https://me:secret@B.test/path'], /denyHosts.*write "b\.test"/],
          [['b.test:8080'], /write "b\.test"/],
          [['.b.test'], /"\*\.b\.test"/],
          [['a.test, b.test'], /one to an entry/],
          ['b.test', /denyHosts/],
        ]) {
          const patch = { allowHosts: null, denyHosts };
          const failure = failureOf(await stack.admin.request('PATCH', `/v1/teams/${teamId}`, patch));
          assert.equal(failure._tag, 'InvalidInput');
          assert.match(failure.message, advice);
          assert.doesNotMatch(failure.message, /secret/);
        }
        assert.deepEqual((await stack.setTeam(teamId, {})).allowHosts, clean);
      });

      test('a name that turns private after the URL check is refused on the wire', async () => {
        let answers = 0;
        stack.dns.records.set('rebind.test', (type) => (type === 'A' ? [answers++ ? '127.0.0.2' : '127.0.0.1'] : []));
        const failure = await stack.agent().fails({ kind: 'open', url: site.crossSite(home, 'rebind.test') });
        assertDenied(failure, 'not_public');
        assert.ok(answers > 1);
      });
    }
  });
}
