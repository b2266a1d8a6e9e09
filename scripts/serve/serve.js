// Serving as a command: what is built runs until a signal, and the user is told how to reach it.
import { relative } from 'node:path';
import { exitOnSignals, STOP_SIGNALS } from '../problem.js';
import { freePort } from './loopback.js';
import { requireHealth, startService } from './service.js';
import { readSettings } from './settings.js';
import { State } from './state.js';
import { DAY_SECONDS, LOCAL_CALLERS, mint, TOKEN_DAYS } from './tokens.js';

/** @import { Settings } from './settings.js' */

/** @param {(settings: Settings) => Promise<void>} [build] Runs once the quick checks have passed. */
export async function serveAloud(build) {
  const settings = readSettings(process.env);
  const state = await claim(settings);
  await build?.(settings);
  const { variables, envFile } = await serve(settings, state);
  console.log(welcome(variables, settings.OYSTER_PROVIDER, envFile));
}

/**
 * Takes the state folder and checks the port.
 * @param {Settings} settings
 */
export async function claim(settings) {
  const state = new State(settings.OYSTER_STATE_DIR);
  state.take();
  await freePort(Number(settings.PORT));
  return state;
}

/**
 * @param {Settings} given
 * @param {State} state
 */
export async function serve(given, state, { inBackground = false } = {}) {
  const settings = { ...given, OYSTER_SECRET: given.OYSTER_SECRET ?? state.keptSecret() };
  exitOnSignals();
  const service = await startService(settings, { log: console.log });

  /** @type {Promise<never> | undefined} */
  let stopping;
  function stop() {
    state.withdraw();
    return (stopping ??= service.stop().then(() => process.exit(0)));
  }
  // Miniflare's own listener would exit without waiting for the box.
  for (const signal of STOP_SIGNALS) process.removeAllListeners(signal).on(signal, stop);

  /** @param {object} claims */
  const token = (claims) => mint(settings.OYSTER_SECRET, claims, TOKEN_DAYS * DAY_SECONDS);
  const variables = {
    OYSTER_URL: service.url,
    AGENT_TOKEN: token(LOCAL_CALLERS.agent),
    MEMBER_TOKEN: token(LOCAL_CALLERS.member),
    ADMIN_TOKEN: token(LOCAL_CALLERS.admin),
  };
  const envFile = state.writeEnv(variables);
  await requireHealth(service.url).catch(async (error) => {
    await service.stop();
    throw error;
  });
  state.announce(service.url, settings, inBackground);
  return { variables, envFile, stop };
}

/**
 * @param {Record<string, string>} variables
 * @param {string} provider
 * @param {string} envFile
 */
function welcome({ OYSTER_URL, AGENT_TOKEN, MEMBER_TOKEN, ADMIN_TOKEN }, provider, envFile) {
  const server = { type: 'http', url: `${OYSTER_URL}/mcp`, headers: { Authorization: `Bearer ${AGENT_TOKEN}` } };
  const nearby = relative(process.cwd(), envFile);
  return `
oyster-browser is ready at ${OYSTER_URL} (provider: ${provider})

The console, to watch a lease or take it over:
  ${OYSTER_URL}/console#token=${MEMBER_TOKEN}

Agent token, for the team "${LOCAL_CALLERS.agent.teamId}" and good for ${TOKEN_DAYS} days:
  ${AGENT_TOKEN}
Admin token:
  ${ADMIN_TOKEN}

To have these and a member's token in another shell:
  source ${nearby.startsWith('..') ? envFile : nearby}

For an MCP client's settings:
${JSON.stringify({ mcpServers: { 'oyster-browser': server } }, null, 2)}

Ctrl+C stops it.`;
}
