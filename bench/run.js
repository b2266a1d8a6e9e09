// npm run bench -- [NAME [OPTIONS...]]: one benchmark, or all but `scale`. It fails if a target is missed.
import { announce, attempt } from '../scripts/build/commands.js';
import { prepare } from '../scripts/build/prepare.js';
import { main, Problem } from '../scripts/problem.js';

const USUAL = ['operations', 'race', 'egress', 'names'];
const ALL = [...USUAL, 'scale'];

await main(async () => {
  const [chosen, ...options] = process.argv.slice(2);
  if (chosen && !ALL.includes(chosen))
    throw new Problem(`There is no benchmark "${chosen}". Choose: ${ALL.join(', ')}.`);
  await prepare();
  const short = (chosen ? [chosen] : USUAL).filter((name) => {
    announce(name);
    return !attempt([process.execPath, `bench/${name}.js`, ...options]);
  });
  if (short.length > 0) throw new Problem(`These fell short: ${short.join(', ')}.`);
});
