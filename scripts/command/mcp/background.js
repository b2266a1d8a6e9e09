// The copy that `mcp` starts when none is running. It stops once the last MCP client has gone.
import { setTimeout as sleep } from 'node:timers/promises';
import { main } from '../../problem.js';
import { claim, serve } from '../../serve/serve.js';
import { readSettings } from '../../serve/settings.js';

const POLL_MS = 500;

await main(async () => {
  const settings = readSettings(process.env);
  const state = await claim(settings);
  const { stop } = await serve(settings, state, { inBackground: true });
  while (!state.shutOut()) await sleep(POLL_MS);
  await stop();
});
