// Talks to a running Worker over HTTP.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mint } from '../../scripts/serve/tokens.js';

/**
 * @typedef {{signal?: AbortSignal, headers?: Record<string, string>}} Options
 * @typedef {{status: number, headers: Headers, bytes: Buffer, json: any}} Reply
 */

/** A success's JSON, or its bytes. @param {Reply} reply */
export function resultOf({ status, json, bytes }) {
  if (status >= 300) assert.fail(`answered ${status}: ${bytes}`);
  return json ?? bytes;
}

/** A failure's `error`, with the HTTP status as `httpStatus`. @param {Reply} reply */
export function failureOf({ status, json, bytes }) {
  if (!json?.error) assert.fail(`expected a failure, but it answered ${status}: ${bytes.subarray(0, 500)}`);
  return { ...json.error, httpStatus: status };
}

/**
 * @param {string} url
 * @param {string} secret
 */
export function connect(url, secret) {
  /** @param {object} claims */
  const token = (claims) => mint(secret, claims);

  /**
   * A string or bytes are sent as they are, and any other body as JSON.
   * @param {string | undefined} bearer
   * @param {string} method
   * @param {string} path
   * @param {any} [body]
   * @param {Options} [options]
   * @returns {Promise<Reply>}
   */
  async function request(bearer, method, path, body, options = {}) {
    const response = await fetch(url + path, {
      method,
      headers: {
        'content-type': 'application/json',
        ...(bearer && { authorization: `Bearer ${bearer}` }),
        ...options.headers,
      },
      body: typeof body === 'string' || body instanceof Uint8Array ? /** @type {any} */ (body) : JSON.stringify(body),
      signal: options.signal ?? AbortSignal.timeout(180_000),
    });
    const { status, headers } = response;
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson =
      bytes.length > 0 && headers.get('content-type')?.includes('json') && !headers.has('content-disposition');
    return { status, headers, bytes, json: isJson ? JSON.parse(bytes.toString()) : undefined };
  }

  /** @param {object} claims */
  function caller(claims) {
    const bearer = token(claims);
    /** @type {(method: string, path: string, body?: unknown, options?: Options) => Promise<Reply>} */
    const own = (...args) => request(bearer, ...args);
    return { token: bearer, request: own };
  }

  /**
   * An agent, in a new team unless `teamId` is given.
   * @param {Record<string, unknown> & {teamId?: string}} [claims]
   */
  function agent(claims = {}) {
    const owner = { teamId: `team-${randomUUID()}`, agentId: 'agent', sessionId: 'session', ...claims };
    const self = caller({ role: 'agent', ...owner });

    /** @param {Record<string, unknown>} shared */
    function calls(shared) {
      /** @type {(operation: object, options?: Options) => Promise<Reply>} */
      const send = (operation, options) => self.request('POST', '/v1/call', { ...shared, ...operation }, options);
      /** @type {(operation: object, options?: Options) => Promise<any>} */
      const call = (...args) => send(...args).then(resultOf);
      /** @type {(operation: object, options?: Options) => Promise<any>} */
      const fails = (...args) => send(...args).then(failureOf);
      return { send, call, fails };
    }

    /** The same calls, on one lease. @param {string} leaseId */
    function lease(leaseId) {
      const own = calls({ leaseId });
      return {
        ...own,
        leaseId,
        close: () => own.call({ kind: 'close' }),
        [Symbol.asyncDispose]: async () => void (await own.send({ kind: 'close' })),
      };
    }

    /**
     * @param {string} [page]
     * @param {object} [fields]
     */
    async function open(page, fields) {
      const opened = await calls({}).call({ kind: 'open', url: page, ...fields });
      return { ...lease(opened.leaseId), opened };
    }

    return { ...owner, ...self, ...calls({}), lease, open };
  }

  const admin = caller({ role: 'admin' });
  return {
    url,
    token,
    request,
    agent,
    admin,
    /** @param {string} teamId */
    member: (teamId, memberId = 'member') => caller({ role: 'member', teamId, memberId }),
    /** @type {(teamId: string, settings: object) => Promise<any>} */
    setTeam: (teamId, settings) => admin.request('PATCH', `/v1/teams/${teamId}`, settings).then(resultOf),
    /** @type {(teamId: string, query?: string) => Promise<any>} */
    usage: (teamId, query = '') => admin.request('GET', `/v1/teams/${teamId}/usage${query}`).then(resultOf),
    /** @type {(teamId: string) => Promise<any[]>} */
    leases: async (teamId) => resultOf(await admin.request('GET', `/v1/teams/${teamId}/leases`)).leases,
  };
}
