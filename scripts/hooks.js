// What npm runs by itself, on the system's Node: node scripts/hooks.js prepare|postinstall
import { run } from './build/commands.js';
import { ensureNode } from './command/node.js';
import { ROOT } from './paths.js';
import { main } from './problem.js';

const { INIT_CWD = '', npm_command = '' } = process.env;
const isForOthers = ['pack', 'publish'].includes(npm_command) || !`${INIT_CWD}/`.startsWith(`${ROOT}/`);

await main(async () => {
  // No other hook runs for an install from git. But `npm ci` and `npx` in a checkout run this one too.
  if (process.argv[2] === 'prepare' && isForOthers) await run(['npm', 'run', 'build'], { stdio: ['ignore', 2, 2] });
  // An MCP client may not wait for a download.
  if (process.argv[2] === 'postinstall') await ensureNode().catch((error) => console.error(error.message));
});
