// npm's `prepare` hook, the only one that runs for an install from git. `npm ci` and `npx` in a checkout run it too.
import { run } from './build/commands.js';
import { ROOT } from './paths.js';
import { main } from './problem.js';

const { INIT_CWD = '', npm_command = '' } = process.env;
const isForOthers = ['pack', 'publish'].includes(npm_command) || !`${INIT_CWD}/`.startsWith(`${ROOT}/`);

if (isForOthers) await main(() => run(['npm', 'run', 'build'], { stdio: ['ignore', 2, 2] }));
