// npm run bench -- [NAME [OPTIONS...]]: one benchmark, or all but `scale`. It fails if a target is missed.
import { runAll } from '../scripts/build/commands.js';
import { prepare } from '../scripts/build/prepare.js';
import { main, Problem } from '../scripts/problem.js';

const USUAL = ['operations', 'race', 'markdown', 'footprint', 'egress', 'names', 'live'];
const ALL = [...USUAL, 'scale'];

await main(async () => {
  const [chosen, ...options] = process.argv.slice(2);
  if (chosen && !ALL.includes(chosen))
    throw new Problem(`There is no benchmark "${chosen}". Choose: ${ALL.join(', ')}.`);
  await prepare();
  await runAll((chosen ? [chosen] : USUAL).map((name) => ['node', `bench/${name}.js`, ...options]));
});
