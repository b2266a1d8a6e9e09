// MCP over stdio. The Worker speaks the protocol; this carries its messages, and adds the user's files.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Problem, STOP_SIGNALS } from '../../problem.js';
import { readSettings } from '../../serve/settings.js';
import { LOCAL_CALLERS } from '../../serve/tokens.js';
import { withFiles } from './files.js';
import { Folders } from './folders.js';
import { Service } from './service.js';

const CLOSING_MS = 15_000;
/** The input also ends when a client dies, and then nobody is waiting. */
const LAST_ANSWERS_MS = 60_000;
const INTERNAL_ERROR = -32603;

/**
 * @param {string[]} named The folders.
 * @param {{sessionId?: string}} claims
 */
export async function serveStdio(named, claims) {
  const settings = readSettings({ ...process.env, PORT: process.env.PORT?.trim() || '0' });
  const folders = new Folders(named, settings.OYSTER_STATE_DIR);
  // A session of its own keeps this client's leases from every other's.
  const service = await Service.join(settings, { ...LOCAL_CALLERS.agent, sessionId: randomUUID(), ...claims });
  const answer = withFiles(service, folders);
  /** @type {Map<unknown, AbortController>} */
  const underWay = new Map();

  /** @param {string} line */
  async function receive(line) {
    const message = parse(line);
    if (message?.method === 'notifications/cancelled') return underWay.get(message.params?.requestId)?.abort();
    const id = message?.id ?? null;
    const call = new AbortController();
    underWay.set(id, call);
    const reply = await (message ? answer(message, call.signal) : service.mcp(line, call.signal)).catch((error) => ({
      jsonrpc: '2.0',
      id,
      error: { code: INTERNAL_ERROR, message: error instanceof Problem ? error.message : String(error) },
    }));
    underWay.delete(id);
    if (reply && !call.signal.aborted) process.stdout.write(`${JSON.stringify(reply)}\n`);
  }

  const lines = createInterface({ input: process.stdin });
  function stop() {
    lines.close();
    underWay.forEach((call) => call.abort());
  }
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  process.stdout.on('error', stop);

  // The end of the input is no reason to leave a request unanswered, as one from a shell's pipe would be.
  /** @type {Promise<unknown>} */
  let answered = Promise.resolve();
  for await (const line of lines)
    if (line.trim()) answered = Promise.all([answered, receive(line.trim())]).then(() => {});
  await Promise.race([answered, sleep(LAST_ANSWERS_MS)]);
  stop();
  if (!claims.sessionId) await Promise.race([service.closeLeases(), sleep(CLOSING_MS)]);
  // Exiting would drop what a slow reader has yet to take.
  await Promise.race([new Promise((flushed) => process.stdout.write('', flushed)), sleep(CLOSING_MS)]);
  process.exit(0);
}

/**
 * What is not JSON is left for the Worker to refuse.
 * @param {string} line
 * @returns {import('./service.js').Message | undefined}
 */
function parse(line) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
