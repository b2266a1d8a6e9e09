import { once } from 'node:events';
import { Agent, request } from 'node:http';

/**
 * Calls over node:http, as `fetch` would add about a millisecond of its own to each figure.
 * @param {string} origin
 */
export function plainClient(origin) {
  // workerd closes a connection after 5 s of rest, and a request could cross with that.
  const agent = new Agent({ keepAlive: true, timeout: 2000 });

  /**
   * Gives the answer's JSON, or else its bytes. A body is sent likewise.
   * @type {(token: string, method: string, path: string, body?: object) => Promise<any>}
   */
  async function send(token, method, path, body) {
    const isBytes = body instanceof Uint8Array;
    const headers = {
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'content-type': isBytes ? 'application/octet-stream' : 'application/json',
    };
    const sent = request(new URL(path, origin), { method, agent, headers }).end(isBytes ? body : JSON.stringify(body));
    const [response] = await once(sent, 'response');
    const bytes = Buffer.concat(await response.toArray());
    if (response.statusCode !== 200) throw new Error(`answered ${response.statusCode}: ${bytes}`);
    return response.headers['content-type'].includes('json') ? JSON.parse(bytes.toString()) : bytes;
  }

  return {
    send,
    /** @type {(token: string, operation: object) => Promise<any>} */
    call: (token, operation) => send(token, 'POST', '/v1/call', operation),
    [Symbol.dispose]: () => agent.destroy(),
  };
}
