// The main job, through each door of an installed package.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../../scripts/paths.js';
import { launch, overStdio, sourced, untilStopped } from '../command/command.js';
import { PASSWORD, REPORT, startHarbour } from '../command/harbour.js';
import { tempDir } from '../support/index.js';

export async function doJobs(t, { project, env: bare, sh, command }, settings) {
  const harbour = await startHarbour();
  t.after(harbour.stop);
  const env = { ...bare, ...harbour.settings, ...settings };
  const OYSTER_STATE_DIR = env.OYSTER_STATE_DIR ?? join(env.HOME, '.oyster');

  await t.test('doctor finds no fault', () => assert.match(sh(`${command} doctor`, env), /took a screenshot/));

  await t.test('it serves, and a TypeScript program signs in through the client and is billed once', async (t) => {
    const server = launch(t, [command], {}, { cwd: project, env });
    await server.ready();
    const { url, member, ask } = sourced(OYSTER_STATE_DIR);
    copyFileSync(join(import.meta.dirname, 'program.ts'), join(project, 'program.ts'));
    sh(`${ROOT}/node_modules/.bin/tsc --strict --module nodenext program.ts >&2`);

    const script = "import('./program.js').then(async (it) => console.log(await it.signIn(...process.argv.slice(1))))";
    const words = ['-e', script, url, sh(`${command} token`, env), `${harbour.origin}/book`, PASSWORD];
    assert.match((await promisify(execFile)('node', words, { cwd: project, env })).stdout, /Book a cro[^]*not_public/);
    const { executions } = await ask(member, '/v1/teams/local/usage');
    assert.equal(executions.map(({ state }) => state).join(), 'settled');
    process.kill(server.pid, 'SIGINT');
    assert.equal((await server.ended).code, 0);
  });

  await t.test('over stdio, a download is saved and then uploaded', async () => {
    {
      await using mcp = await overStdio(env, [tempDir()], { command });
      const lease = await mcp.open(`${harbour.origin}/reports`);
      const downloadId = /(\w+) "fares.csv"/.exec(await lease.call('click', { selector: 'a' }))[1];
      await lease.call('download', { downloadId, path: 'fares.csv' });
      await lease.call('navigate', { url: `${harbour.origin}/desk` });
      await lease.call('upload', { selector: 'input', files: [{ path: 'fares.csv' }] });
      await lease.call('click', { selector: 'button' });
    }
    await untilStopped({ OYSTER_STATE_DIR });
    assert.equal(String(harbour.received[0].bytes), REPORT);
  });
}
