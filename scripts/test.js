// npm test -- [FILE...]: with files, only those.
import { buildClient } from './build/artifacts.js';
import { attempt } from './build/commands.js';
import { prepare } from './build/prepare.js';
import { offerXvfb } from './build/tools.js';
import { main } from './problem.js';

await main(async () => {
  const files = process.argv.slice(2);
  offerXvfb();
  await prepare();
  buildClient();
  const rustPassed = files.length > 0 || attempt(['cargo', 'test', '--workspace', '--no-fail-fast']);
  const runner = [process.execPath, '--test', '--test-reporter=spec', '--test-timeout=900000', '--test-concurrency=2'];
  const nodePassed = attempt([...runner, ...(files.length > 0 ? files : ['tests/**/*.test.js'])]);
  if (!rustPassed) console.error('\n`cargo test` failed: see its output above.');
  process.exitCode = rustPassed && nodePassed ? 0 : 1;
});
