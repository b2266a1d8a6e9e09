import { once } from 'node:events';
import { Agent, request } from 'node:http';

/**
 * Calls over node:http, as `fetch` would add about a millisecond of its own to each figure.
 * @param {string} url
 */
export function plainClient(url) {
  const agent = new Agent({ keepAlive: true });
  return {
    /** @type {(token: string, operation: object) => Promise<any>} */
    async call(token, operation) {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const sent = request(`${url}/v1/call`, { method: 'POST', agent, headers }).end(JSON.stringify(operation));
      const [response] = await once(sent, 'response');
      const body = Buffer.concat(await response.toArray());
      if (response.statusCode !== 200) throw new Error(`answered ${response.statusCode}: ${body}`);
      return response.headers['content-type'].includes('json') ? JSON.parse(body.toString()) : body;
    },
    [Symbol.dispose]: () => agent.destroy(),
  };
}
