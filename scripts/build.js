// npm run build -- [worker] [box] [client] [--dev]
import { buildBox, buildClient, buildWorker } from './build/artifacts.js';
import { main, Problem } from './problem.js';

const BUILDS = { worker: buildWorker, box: buildBox, client: buildClient };

await main(async () => {
  const words = process.argv.slice(2);
  const named = words.filter((word) => word !== '--dev');
  if (!named.every((name) => Object.hasOwn(BUILDS, name))) {
    throw new Problem('Usage: npm run build -- [worker] [box] [client] [--dev]');
  }
  for (const [name, build] of Object.entries(BUILDS)) {
    if (named.length === 0 || named.includes(name)) await build(words.includes('--dev') ? 'dev' : 'release');
  }
});
