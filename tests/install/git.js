// `npm install` from a git URL, which builds the last commit.
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/paths.js';
import { tempDir } from '../support/index.js';
import { doJobs } from './jobs.js';
import { inCheckout, newMachine } from './machine.js';

test('a git URL, with Rust', async (t) => {
  const machine = newMachine({ hasRust: true });
  machine.sh(`npm install 'git+${pathToFileURL(ROOT)}#${inCheckout(['git', 'rev-parse', 'HEAD']).trim()}'`);
  await doJobs(t, machine, { OYSTER_STATE_DIR: tempDir() });
});
