// npm run test:install -- [tarball] [git] [crate]: each builds from nothing, so they are no part of `npm test`.
import { runAll } from './build/commands.js';
import { ensureChromium } from './build/tools.js';
import { main, Problem } from './problem.js';

const WAYS = ['tarball', 'git', 'crate'];

await main(async () => {
  const named = process.argv.slice(2);
  if (!named.every((way) => WAYS.includes(way))) throw new Problem(`Give any of: ${WAYS.join(', ')}.`);
  await ensureChromium();
  await runAll((named.length > 0 ? named : WAYS).map((way) => ['node', `tests/install/${way}.js`]));
});
