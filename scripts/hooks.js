// What npm runs by itself, on the system's Node: node scripts/hooks.js prepare|postinstall
import { run } from './build/commands.js';
import { ensureNode } from './command/node.js';
import { ROOT } from './paths.js';
import { main } from './problem.js';

const { INIT_CWD = '', npm_command = '' } = process.env;
const isOwnInstall = `${INIT_CWD}/`.startsWith(`${ROOT}/`) && ['install', 'ci', 'update'].includes(npm_command);

await main(async () => {
  // Only `prepare` runs both for `npm pack` and for an install from git. It also runs for the checkout's own install.
  if (process.argv[2] === 'prepare' && !isOwnInstall) await run(['npm', 'run', 'build'], { stdio: ['ignore', 2, 2] });
  // An MCP client may not wait for a download.
  if (process.argv[2] === 'postinstall') await ensureNode().catch((error) => console.error(error.message));
});
