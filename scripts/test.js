// npm test -- [FILE...]: with files, only those.
import { buildClient } from './build/artifacts.js';
import { runAll } from './build/commands.js';
import { prepare } from './build/prepare.js';
import { ensureSystemTool } from './build/tools.js';
import { main } from './problem.js';

const RUST = ['cargo', 'test', '--workspace', '--no-fail-fast'];
const NODE = ['node', '--test', '--test-reporter=spec', '--test-timeout=900000', '--test-concurrency=2'];

await main(async () => {
  const files = process.argv.slice(2);
  // The tests of real windows need a display.
  if (process.platform === 'linux') await ensureSystemTool('Xvfb', 'xvfb');
  await prepare();
  await buildClient();
  await runAll(files.length > 0 ? [[...NODE, ...files]] : [RUST, [...NODE, 'tests/**/*.test.js']]);
});
