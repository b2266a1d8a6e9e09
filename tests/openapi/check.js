// Runs schemathesis as each role. Start it with `npm run test:openapi`, which takes the network away.
import assert from 'node:assert/strict';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { attempt } from '../../scripts/build/commands.js';
import { startChromium, startStack, tempDir } from '../support/index.js';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'there is a network beyond loopback');

const ROLES = ['agent', 'member', 'admin'];
const PAGE = '<title>Desk</title><h1>Desk</h1><input id="target" aria-label="Name"><a href="/other">Other</a>';

for (const role of process.argv.length > 2 ? process.argv.slice(2) : ROLES) {
  test(`the server keeps to its description, for the role ${role}`, async (t) => {
    assert.ok(ROLES.includes(role), `Give any of: ${ROLES.join(', ')}.`);
    const chromium = await startChromium();
    t.after(chromium.stop);
    await using stack = await startStack({
      model: true,
      env: { OYSTER_ALLOW_ATTACH: new URL(chromium.origin).host, OYSTER_NAVIGATION_TIMEOUT_MS: 5000 },
    });
    const agent = stack.agent();
    const tokens = { agent: agent.token, member: stack.member(agent.teamId).token, admin: stack.admin.token };
    const world = {
      url: stack.url,
      tokens,
      teamId: agent.teamId,
      page: stack.site.page(PAGE),
      debugger: chromium.endpoint,
    };
    const env = {
      ...process.env,
      WORLD: JSON.stringify(world),
      TOKEN: tokens[role],
      SCHEMATHESIS_HOOKS: join(import.meta.dirname, 'hooks.py'),
      PYTHONDONTWRITEBYTECODE: '1',
    };
    const settings = ['--config-file', join(import.meta.dirname, 'schemathesis.toml')];
    const words = [process.env.SCHEMATHESIS, ...settings, 'run', `${stack.url}/v1/openapi.json`];
    assert.ok(await attempt(words, { env, cwd: tempDir() }), 'schemathesis has told of the faults above');
    assert.deepEqual(
      stack.logs.filter((line) => /panic|Uncaught/i.test(line)),
      [],
    );
  });
}
