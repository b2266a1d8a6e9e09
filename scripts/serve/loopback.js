import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Problem } from '../problem.js';

export const LOOPBACK = '127.0.0.1';

/** Below those that the system hands out, since it could hand one out again before we had begun to listen. */
const SPARE_PORTS = { from: 12_000, to: 32_000 };

/**
 * Gives the port on which the server now listens.
 * @param {import('node:net').Server} server
 */
export async function listen(server, port = 0, host = LOOPBACK) {
  await once(server.listen(port, host), 'listening');
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port;
}

/**
 * Gives `port` if it is free, or any free port for 0.
 * @returns {Promise<number>}
 */
export async function freePort(port = 0) {
  const server = createServer();
  const candidate = port || randomInt(SPARE_PORTS.from, SPARE_PORTS.to);
  try {
    await listen(server, candidate);
  } catch (error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    if (code === 'EADDRINUSE' && !port) return freePort();
    const why = code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${code})`;
    throw new Problem(`Port ${candidate} ${why}. Set PORT to another, or PORT=0 for any that is free.`);
  }
  await once(server.close(), 'close');
  return candidate;
}
