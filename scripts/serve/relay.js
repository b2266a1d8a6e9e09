// workerd takes only a reset for a caller's going away, and most callers just close. Without this relay, which turns
// the one into the other, an aborted call would run on and an aborted `open` would be billed until it went idle.
import { connect, createServer } from 'node:net';
import { listen, LOOPBACK } from './loopback.js';

/**
 * @param {number} port
 * @param {number} workerdPort
 */
export async function startRelay(port, workerdPort) {
  const server = createServer({ noDelay: true }, (caller) => {
    const workerd = connect({ host: LOOPBACK, port: workerdPort, noDelay: true });
    workerd.on('error', () => caller.destroy());
    caller.on('error', () => {}).on('close', () => workerd.destroyed || workerd.resetAndDestroy());
    caller.pipe(workerd, { end: false }).pipe(caller);
  });
  await listen(server, port);
  return { stop: () => void server.close() };
}
