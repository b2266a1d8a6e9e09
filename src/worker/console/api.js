// The service's routes, for one session.

const TIMEOUT_MS = 90_000;

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Builds a path whose values cannot add to it.
 * @type {(parts: TemplateStringsArray, ...values: (string | number)[]) => string}
 */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** @typedef {ReturnType<typeof connect>} Api */

/** Requests that share one change only what the last of them saw. @typedef {{'if-match'?: string}} Version */

/**
 * @param {import('./session.js').Session} session
 * @param {(why: string) => void} onExpired
 */
export function connect(session, onExpired) {
  /** @type {(method: string, route: string, body?: unknown, version?: Version) => Promise<any>} */
  async function request(method, route, body, version = {}) {
    const response = await fetch(route, {
      method,
      headers: { authorization: `Bearer ${session.token}`, 'content-type': 'application/json', ...version },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => Promise.reject(new Refusal('The service cannot be reached.', 0)));
    const answer = await response.json().catch(() => undefined);
    const tag = response.headers.get('etag');
    if (tag) version['if-match'] = tag;
    if (response.ok) return answer;
    const message = answer?.error?.message ?? `The service answered ${response.status}.`;
    if (response.status === 401) onExpired(message);
    throw new Refusal(message, response.status);
  }

  return {
    session,
    request,
    /** A route under the session's team. @type {typeof request} */
    team: (method, route, ...rest) => request(method, path`/v1/teams/${session.teamId}` + route, ...rest),
  };
}
