// Serving as a command: what is built runs until a signal, and the user is told how to reach it.
import { relative } from 'node:path';
import { STOP_SIGNALS } from '../problem.js';
import { freePort } from './loopback.js';
import { requireHealth, startService } from './service.js';
import { openState } from './state.js';
import { mint } from './tokens.js';

const TEAM = 'local';
const TOKEN_DAYS = 30;

/**
 * Takes the state folder and checks the port. It is apart from `serve` so that it can come before a long build.
 * @param {import('./settings.js').Settings} settings
 */
export async function claim(settings) {
  const state = openState(settings.OYSTER_STATE_DIR);
  await freePort(Number(settings.PORT));
  return state;
}

/**
 * @param {import('./settings.js').Settings} settings
 * @param {ReturnType<typeof openState>} state
 */
export async function serve(settings, state) {
  const secret = settings.OYSTER_SECRET ?? state.keptSecret();
  // Until all is up, a signal exits at once, and each part's exit listener ends it.
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(1));
  const service = await startService({ ...settings, OYSTER_SECRET: secret }, { log: console.log });

  /** @type {Promise<never> | undefined} */
  let stopping;
  for (const signal of STOP_SIGNALS) {
    // Miniflare's own listener would exit without waiting for the box.
    process.removeAllListeners(signal);
    process.on(signal, () => (stopping ??= service.stop().then(() => process.exit(0))));
  }

  /** @param {object} claims */
  const token = (claims) => mint(secret, claims, TOKEN_DAYS * 86_400);
  const variables = {
    OYSTER_URL: service.url,
    AGENT_TOKEN: token({ role: 'agent', teamId: TEAM, agentId: 'agent', sessionId: 'session' }),
    MEMBER_TOKEN: token({ role: 'member', teamId: TEAM, memberId: 'member' }),
    ADMIN_TOKEN: token({ role: 'admin' }),
  };
  const envFile = state.writeEnv(variables);
  await requireHealth(service.url).catch(async (error) => {
    await service.stop();
    throw error;
  });
  console.log(welcome(variables, settings.OYSTER_PROVIDER, envFile));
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

Agent token, for the team "${TEAM}" and good for ${TOKEN_DAYS} days:
  ${AGENT_TOKEN}
Admin token:
  ${ADMIN_TOKEN}

To have these and a member's token in another shell:
  source ${nearby.startsWith('..') ? envFile : nearby}

For an MCP client's settings:
${JSON.stringify({ mcpServers: { 'oyster-browser': server } }, null, 2)}

Ctrl+C stops it.`;
}
