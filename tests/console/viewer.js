// The live view's socket, with no console around it.
import { EventEmitter, once } from 'node:events';
import WebSocket from 'ws';
import { resultOf } from '../support/client.js';
import { until } from '../support/wait.js';

/**
 * `heard` holds every message's body, by kind, and `events` emits each.
 * @param {{url: string}} stack
 * @param {{request: (method: string, path: string) => Promise<any>}} caller
 * @param {{teamId: string, leaseId: string, acknowledges?: boolean}} options
 */
export async function connectViewer(stack, caller, { teamId, leaseId, acknowledges = true }) {
  const { url } = resultOf(await caller.request('POST', `/v1/teams/${teamId}/leases/${leaseId}/viewer`));
  const socket = new WebSocket(stack.url.replace('http', 'ws') + url, { perMessageDeflate: false });
  const events = new EventEmitter();
  /** @type {Record<string, any[]>} */
  const heard = { lease: [], tabs: [], picture: [], focus: [], notice: [], flushed: [], closed: [] };
  /** @type {number[]} */
  const owed = [];
  /** @param {object} message */
  const send = (message) => socket.send(JSON.stringify(message));
  const payUp = () => owed.splice(0).forEach((seen) => send({ seen }));

  socket.on('message', (data) => {
    const { receipt, ...message } = JSON.parse(String(data));
    const [[kind, body]] = Object.entries(message);
    heard[kind].push(body);
    if (kind === 'lease') send({ here: {} });
    if (receipt !== undefined) owed.push(receipt);
    if (acknowledges) payUp();
    events.emit(kind, body);
  });
  await once(socket, 'open');
  socket.on('error', () => {});
  await until(() => heard.tabs.length + heard.closed.length, { everyMs: 5 });

  /** @type {(turn: number, input: object, tab?: string, origin?: string) => void} */
  const give = (turn, input, tab = 't1', origin = heard.tabs[0][0].origin) =>
    send({ order: { turn, tab, origin, input } });
  return {
    heard,
    events,
    send,
    give,
    isClosed: () => socket.readyState === WebSocket.CLOSED,
    catchUp() {
      acknowledges = true;
      payUp();
    },
    /** Waits until the service has read all that was sent. It answers nonsense with a notice. */
    async isRead() {
      const before = heard.notice.length;
      send({});
      await until(() => heard.notice.length > before);
    },
    /** Waits until the page has had all input. @param {number} turn */
    async flush(turn) {
      const before = heard.flushed.length;
      give(turn, { flush: {} });
      await until(() => heard.flushed.length > before);
    },
    [Symbol.dispose]: () => socket.terminate(),
  };
}

/** @type {(phase: string, x: number, y: number) => object} */
export const mouse = (phase, x, y) => ({ mouse: { phase, x, y, button: 'left', clicks: 1, modifiers: 0 } });

/** @type {(name: string, more?: object) => object} */
export const keyDown = (name, more) => ({
  key: { down: true, key: name, code: '', keyCode: 0, modifiers: 0, ...more },
});
