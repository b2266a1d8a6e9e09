// The HTTP route behind each method, shared by the named entrypoint and the client's HTTP transport.

/**
 * @typedef {Readonly<{ teamId: string, agentId: string, sessionId: string }>} LeaseOwner
 * @typedef {LeaseOwner & { [claim in "tools" | "allowHosts" | "secrets" | "profiles"]?: readonly string[] }} Agent
 * @typedef {(Agent & { role: "agent" }) | { role: "member", teamId: string, memberId: string } | { role: "admin" }} Caller
 * @typedef {Readonly<{ name: string, contentType: string, bytes: Uint8Array | ReadableStream<Uint8Array> }>} Upload
 * @typedef {Readonly<{ method: string, path: string, contentType?: string, body?: string | Upload["bytes"] }>} Route
 */

/** @type {(method: string, path: string, value: unknown) => Route} */
export const json = (method, path, value) => ({
  method,
  path,
  contentType: 'application/json',
  body: JSON.stringify(value),
});

/** @type {(text: string) => string} */
export const encode = (text) => encodeURIComponent(String(text).toWellFormed());

/**
 * A URL resolves `..` even when it is escaped, so dots alone are escaped twice, into another id that does not exist.
 * @type {(leaseId: string) => string}
 */
const lease = (leaseId) => `/v1/leases/${encode(leaseId).replace(/^\.\.?$/, '%252E')}`;

/** @type {() => Route} */
export const features = () => ({ method: 'GET', path: '/v1/features' });

/** @type {(operation: object) => Route} */
export const call = (operation) => json('POST', '/v1/call', operation);

/** @type {(leaseId: string, reason?: string) => Route} */
export const handoff = (leaseId, reason) => json('POST', `${lease(leaseId)}/handoff`, { reason });

/** @type {(leaseId: string, action: object) => Route} */
export const member = (leaseId, action) => json('POST', `${lease(leaseId)}/member`, action);

/** @type {(leaseId: string, file: Upload) => Route} */
export const upload = (leaseId, { name, contentType, bytes }) => ({
  method: 'POST',
  path: `${lease(leaseId)}/files?name=${encode(name)}`,
  contentType,
  body: bytes,
});

/** @type {(base: string, route: Route, headers: Record<string, string>, signal?: AbortSignal) => Request} */
export function toRequest(base, { method, path, contentType, body }, headers, signal) {
  // Node sends a stream only with `duplex`.
  const init = { method, headers: { ...headers, ...(contentType && { 'content-type': contentType }) }, duplex: 'half' };
  return new Request(base + path, { ...init, body: /** @type {RequestInit["body"]} */ (body), signal });
}
