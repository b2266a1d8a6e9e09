// The Worker's module. The named entrypoint is here because a Rust Worker cannot declare one.
import { WorkerEntrypoint } from 'cloudflare:workers';
import { door, fetch } from '#wasm';
import * as routes from './routes.js';

/** @import { Agent, Caller, Route, Upload } from "./routes.js" */

/**
 * Stands in for an AbortSignal, which cannot cross RPC: it resolves to true once the caller wants to abort.
 * @typedef {() => Promise<boolean>} Aborted
 */

export { Gate, Lease, Team } from '#wasm';

export default { fetch };

/**
 * The door for a service binding, whose caller is trusted to say who is calling.
 * Every method answers as HTTP would, since a Response keeps what RPC would lose: a failure's fields, a file's stream.
 */
export class OysterBrowser extends WorkerEntrypoint {
  /** @returns {Promise<Response>} */
  features() {
    return this.request({ role: 'admin' }, routes.features());
  }

  /** @param {Agent} owner @param {object} operation @param {Aborted} [aborted] @returns {Promise<Response>} */
  call(owner, operation, aborted) {
    return this.request({ ...owner, role: 'agent' }, routes.call(operation), aborted);
  }

  /** @param {Agent} owner @param {string} leaseId @param {string} [reason] @returns {Promise<Response>} */
  handoff(owner, leaseId, reason) {
    return this.request({ ...owner, role: 'agent' }, routes.handoff(leaseId, reason));
  }

  /**
   * @param {Agent} owner @param {string} leaseId @param {Upload} file @param {Aborted} [aborted]
   * @returns {Promise<Response>}
   */
  upload(owner, leaseId, file, aborted) {
    return this.request({ ...owner, role: 'agent' }, routes.upload(leaseId, file), aborted);
  }

  /**
   * @param {{ teamId: string, memberId: string }} member @param {string} leaseId @param {object} action
   * @param {Aborted} [aborted]
   * @returns {Promise<Response>}
   */
  member(member, leaseId, action, aborted) {
    return this.request({ ...member, role: 'member' }, routes.member(leaseId, action), aborted);
  }

  /**
   * Any /v1 route, as any caller.
   * @param {Caller} caller @param {Route} route @param {Aborted} [aborted] @returns {Promise<Response>}
   */
  async request(caller, route, aborted) {
    const controller = new AbortController();
    // A rejection means that the caller is gone.
    void aborted?.().then(
      (yes) => yes && controller.abort(),
      () => controller.abort(),
    );
    const headers = { 'x-oyster-caller': encodeURIComponent(JSON.stringify(caller)) };
    return door(routes.toRequest('https://oyster.invalid', route, headers, controller.signal), this.env, this.ctx);
  }
}
