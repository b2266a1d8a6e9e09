import { once } from 'node:events';
import { createServer } from 'node:net';
import { Problem } from '../problem.js';

export const LOOPBACK = '127.0.0.1';

/**
 * Gives the port on which the server now listens.
 * @param {import('node:net').Server} server
 */
export async function listen(server, port = 0, host = LOOPBACK) {
  await once(server.listen(port, host), 'listening');
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port;
}

/** Gives `port` if it is free, or any free port for 0. */
export async function freePort(port = 0) {
  const server = createServer();
  const free = await listen(server, port).catch((error) => {
    const why = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${error.code})`;
    throw new Problem(`Port ${port} ${why}. Choose another, as in: PORT=${port === 8788 ? 8789 : 8788} npm start`);
  });
  await once(server.close(), 'close');
  return free;
}
