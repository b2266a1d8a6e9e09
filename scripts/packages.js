// Runs before every other script, so that a fresh clone needs no `npm install`.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { announce, run } from './build/commands.js';
import { requireNode } from './node.js';
import { manifestIn, ROOT } from './paths.js';
import { main, Problem } from './problem.js';

const MODULES = join(ROOT, 'node_modules');

await main(async () => {
  requireNode();
  const { dependencies, devDependencies } = manifestIn(ROOT);
  const missing = Object.entries({ ...dependencies, ...devDependencies })
    .filter(([name, version]) => manifestIn(join(MODULES, name)).version !== version)
    .map(([name, version]) => `${name}@${version}`);
  if (missing.length === 0) return;

  if (lstatSync(MODULES, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Problem(`node_modules is a link, so it is left alone. Where it points, install: ${missing.join(' ')}`);
  }
  announce('Installing npm packages');
  await run(['npm', 'ci', '--include=dev', '--global=false', '--ignore-scripts=false', '--no-audit', '--no-fund']);
});
