// What the stand-ins for outside services share: a bearer token, a record of calls, and faults on demand.
import { createServer, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen, LOOPBACK } from '../../scripts/serve/loopback.js';

/**
 * @typedef {{method: string, path: string, query: URLSearchParams, body: any, at: number, status?: number}} Call
 * @typedef {object} Answer
 * @property {number} [status]
 * @property {Record<string, string>} [headers]
 * @property {unknown} [body] Sent as JSON, unless it is a string.
 * @property {(request: import('node:http').IncomingMessage) => void} [upgrade]
 *
 * @typedef {object} Trouble With no `status`, `body` or `drop`, the call is only held up.
 * @property {number} [times] How many calls it strikes: 1 unless given.
 * @property {boolean} [after] The call takes effect first, and only its answer suffers.
 * @property {Promise<unknown>} [until] Nothing more happens until this settles.
 * @property {boolean} [drop] The connection is cut, with no answer.
 */

/**
 * @param {string} token
 * @param {(call: Call) => Answer | Promise<Answer>} handle
 */
export async function startStandIn(token, handle) {
  /** @type {Call[]} */
  const calls = [];
  /** @type {Set<Trouble & Answer & {pattern: RegExp, struck: number}>} */
  const faults = new Set();

  /**
   * @param {Call} call
   * @returns {Promise<Answer & Trouble>}
   */
  async function answer(call) {
    const line = `${call.method} ${call.path}`;
    const fault = faults.values().find(({ pattern, struck, times = 1 }) => struck < times && pattern.test(line));
    if (!fault) return handle(call);
    fault.struck += 1;
    const real = fault.after ? await handle(call) : undefined;
    await fault.until;
    return fault.status || fault.drop || 'body' in fault ? fault : (real ?? handle(call));
  }

  /** @type {import('node:http').RequestListener} */
  async function serve(request, response) {
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://stand-in');
    const sent = request.headers.upgrade ? '' : await text(request).catch(() => '');
    /** @type {Call} */
    const call = {
      method: request.method ?? '',
      path: pathname,
      query: searchParams,
      body: sent && JSON.parse(sent),
      at: Date.now(),
    };
    calls.push(call);
    /** @type {Answer & Trouble} */
    const refusal = {
      status: 401,
      body: { success: false, errors: [{ code: 10_000, message: 'Authentication error' }] },
    };
    const isKnown = request.headers.authorization === `Bearer ${token}`;
    const { status = 200, headers, body = {}, drop, upgrade } = isKnown ? await answer(call) : refusal;
    if (drop) return void request.socket.destroy();
    call.status = upgrade ? 101 : status;
    if (upgrade) return upgrade(request);
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }

  // An idle connection that is closed just as it is reused would be a fault that no test asked for.
  const server = createServer({ keepAliveTimeout: 0 }, serve).on('upgrade', (request) => {
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(request.socket.on('error', () => {}));
    response.on('finish', () => request.socket.end());
    serve(request, response);
  });

  return {
    url: `http://${LOOPBACK}:${await listen(server)}`,
    token,
    calls,
    /**
     * Brings trouble on calls whose "METHOD /path" matches.
     * @param {RegExp} pattern
     * @param {Trouble & Answer} trouble
     */
    fail(pattern, trouble) {
      const fault = { ...trouble, pattern, struck: 0, end: () => faults.delete(fault) };
      faults.add(fault);
      return fault;
    },
    heal: () => faults.clear(),
    stop() {
      server.close().closeAllConnections();
    },
  };
}
