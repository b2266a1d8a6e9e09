// npm run test:openapi -- [agent] [member] [admin]: checks a running server against its OpenAPI description.
import { run } from './build/commands.js';
import { prepare } from './build/prepare.js';
import { ensureSchemathesis, ensureSystemTool } from './build/tools.js';
import { main, Problem } from './problem.js';

// Generated requests hold any URL or address, so they are sent in a network that has nothing but its own loopback.
const ISOLATED = ['unshare', '--net', '--map-root-user', 'sh', '-ec', 'ip link set lo up; exec "$@"', 'sh'];

await main(async () => {
  if (process.platform !== 'linux') throw new Problem("This check needs Linux's network namespaces.");
  await ensureSystemTool('ip', 'iproute2');
  const SCHEMATHESIS = await ensureSchemathesis();
  await prepare();
  await run([...ISOLATED, 'node', 'tests/openapi/check.js', ...process.argv.slice(2)], {
    env: { ...process.env, SCHEMATHESIS },
  });
});
