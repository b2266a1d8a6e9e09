// Runs before every other script, on the system's Node. The packages bring the Node that the rest runs on.
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { announce, run } from './build/commands.js';
import { manifestIn, ROOT } from './paths.js';
import { main, Problem } from './problem.js';

const MODULES = join(ROOT, 'node_modules');

await main(async () => {
  const { dependencies, devDependencies } = manifestIn(ROOT);
  const missing = Object.entries({ ...dependencies, ...devDependencies })
    .filter(([name, version]) => manifestIn(join(MODULES, name)).version !== version)
    .map(([name, version]) => `${name}@${version}`);
  if (missing.length === 0 && existsSync(join(MODULES, '.bin/node'))) return;

  if (lstatSync(MODULES, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Problem(`node_modules is a link, so it is left alone. Where it points, install: ${missing.join(' ')}`);
  }
  announce('Installing npm packages');
  await run(['npm', 'ci', '--include=dev', '--global=false', '--ignore-scripts=false', '--no-audit', '--no-fund']);
});
