// npm run test:openapi -- [agent] [member] [admin]: checks a running server against its OpenAPI description.
import { OFFLINE, run } from './build/commands.js';
import { prepare } from './build/prepare.js';
import { ensureSchemathesis, ensureSystemTool } from './build/tools.js';
import { main, Problem } from './problem.js';

await main(async () => {
  if (process.platform !== 'linux') throw new Problem("This check needs Linux's network namespaces.");
  await ensureSystemTool('ip', 'iproute2');
  const SCHEMATHESIS = await ensureSchemathesis();
  await prepare();
  // Generated requests hold any URL or address.
  await run([...OFFLINE, 'node', 'tests/openapi/check.js', ...process.argv.slice(2)], {
    env: { ...process.env, SCHEMATHESIS },
  });
});
