// The socket of one live view, opened anew whenever it is lost.

import { path } from '../api.js';
import { sleep } from '../time.js';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;
/** The service speaks every 15 s. */
const SILENCE_MS = 40_000;

/**
 * @param {import('../api.js').Api} api
 * @param {string} leaseId
 * @param {AbortSignal} signal
 * @param {{hear: (message: any) => unknown, lost: (why?: string) => void}} listener
 */
export function liveSocket(api, leaseId, signal, { hear, lost }) {
  /** @type {WebSocket | undefined} */
  let socket;
  let retryMs = FIRST_RETRY_MS;
  const isOpen = () => socket?.readyState === WebSocket.OPEN;

  /** @param {object} message */
  function send(message) {
    if (isOpen()) socket?.send(JSON.stringify(message, (_, value) => value?.toWellFormed?.() ?? value));
  }

  /** @returns {Promise<string | undefined>} Why the service closed it, if it said. */
  async function listen() {
    const { url } = await api.team('POST', path`/leases/${leaseId}/viewer`, {});
    if (signal.aborted) return;
    const own = (socket = new WebSocket(location.origin.replace('http', 'ws') + url));
    return new Promise((resolve) => {
      /** @param {string} [why] */
      function end(why) {
        clearTimeout(silence);
        own.onmessage = null;
        own.close();
        resolve(why);
      }
      let silence = setTimeout(end, SILENCE_MS);
      own.onclose = () => end();
      own.onmessage = async ({ data }) => {
        const message = JSON.parse(data);
        if (message.closed) return end(message.closed);
        clearTimeout(silence);
        silence = setTimeout(end, SILENCE_MS);
        retryMs = FIRST_RETRY_MS;
        if (message.lease) send({ here: {} });
        try {
          await hear(message);
        } finally {
          if (message.receipt !== undefined) send({ seen: message.receipt });
        }
      };
    });
  }

  async function keepOpen() {
    while (!signal.aborted) {
      const why = await listen().catch(() => undefined);
      if (!signal.aborted) lost(why);
      await sleep(retryMs);
      retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
    }
  }

  signal.addEventListener('abort', () => socket?.close());
  void keepOpen();
  return { send, isOpen };
}
