// The copy that serves a state folder, as one agent calls it. All MCP clients share it, and so its secrets and profiles.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Problem, PROBLEM_PREFIX } from '../../problem.js';
import { State } from '../../serve/state.js';
import { mint } from '../../serve/tokens.js';

/**
 * @import { IncomingMessage } from 'node:http'
 * @import { Settings } from '../../serve/settings.js'
 * @typedef {Record<string, any>} Message One of JSON-RPC.
 * @typedef {{body?: string | Readable, headers?: Record<string, string>, signal?: AbortSignal}} Sending
 */

const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';
const POLL_MS = 50;

// Not fetch, which gives up on an answer after five minutes. An idle socket is dropped before workerd would drop it.
const agent = new Agent({ keepAlive: true, timeout: 2_000 });

export class Service {
  #settings;
  #claims;
  #state;
  #copy = { url: '', salt: '', secret: '' };

  /**
   * @param {Settings} settings
   * @param {object} claims
   */
  constructor(settings, claims) {
    this.#settings = settings;
    this.#claims = claims;
    this.#state = new State(settings.OYSTER_STATE_DIR);
  }

  /**
   * @param {Settings} settings
   * @param {object} claims
   */
  static async join(settings, claims) {
    const service = new Service(settings, claims);
    service.#state.attend();
    await service.#find();
    // A mistake in the claims is told now, and not at each call.
    await service.ask('/v1/features');
    return service;
  }

  /**
   * Gives the Worker's reply to a message, which a notification lacks.
   * @param {Message | string} message
   * @param {AbortSignal} signal
   * @returns {Promise<Message | undefined>}
   */
  async mcp(message, signal) {
    const isText = typeof message === 'string';
    const sending = isText ? { body: message } : { body: JSON.stringify(message), headers: mirrored(message) };
    const body = await text(await this.send('/mcp', { ...sending, signal }));
    const reply = body ? JSON.parse(body) : undefined;
    if (reply && !reply.jsonrpc) throw new Problem(reply.error.message);
    return reply;
  }

  /**
   * Gives a route's JSON.
   * @param {string} path
   * @param {Sending} [sending]
   * @returns {Promise<any>}
   */
  async ask(path, sending) {
    return json(await this.read(path, sending));
  }

  /**
   * Gives a route's body, unread.
   * @param {string} path
   * @param {Sending} [sending]
   */
  async read(path, sending) {
    const response = await this.send(path, sending);
    if (response.statusCode === 200) return response;
    throw new Problem(JSON.parse(await text(response)).error.message);
  }

  /**
   * @param {string} path
   * @param {Sending} [sending] With a body, it is a POST.
   * @returns {Promise<IncomingMessage>}
   */
  async send(path, { body, headers, signal } = {}) {
    // Whoever started the copy may have stopped it, or started another, since.
    if (this.#state.running()?.salt !== this.#copy.salt) await this.#find();
    const authorization = `Bearer ${mint(this.#copy.secret, this.#claims)}`;
    const method = body === undefined ? 'GET' : 'POST';
    const sent = request(this.#copy.url + path, { method, headers: { ...headers, authorization }, agent, signal });
    sent.on('error', () => {});
    if (body instanceof Readable) pipeline(body, sent).catch(() => {});
    else sent.end(body);
    return (await once(sent, 'response'))[0];
  }

  /** Nobody else could: the session ends with this process. */
  async closeLeases() {
    if (!this.#state.running()) return;
    const owner = new Service(this.#settings, { ...this.#claims, tools: undefined });
    /** @param {object} operation */
    const call = (operation) => owner.ask('/v1/call', { body: JSON.stringify(operation) });
    /** @type {{leases: {leaseId: string}[]}} */
    const { leases } = await call({ kind: 'status' });
    await Promise.allSettled(leases.map(({ leaseId }) => call({ kind: 'close', leaseId })));
  }

  async #find() {
    const state = this.#state;
    /** @type {ReturnType<typeof startInBackground> | undefined} */
    let ours;
    let running;
    while (!(running = state.running())) {
      if (!state.isTaken()) {
        if (ours?.hasEnded()) throw new Problem(ours.lastWords());
        ours ??= startInBackground(this.#settings);
      }
      await sleep(POLL_MS);
    }
    const secret = this.#settings.OYSTER_SECRET ?? state.secretInUse();
    state.requireAgreement(running, { ...this.#settings, OYSTER_SECRET: secret });
    this.#copy = { url: running.url, salt: running.salt, secret };
  }
}

/**
 * If two clients do this at once, the state folder's lock lets one copy through, and both use it.
 * @param {Settings} settings
 */
function startInBackground(settings) {
  const path = join(settings.OYSTER_STATE_DIR, 'log');
  writeFileSync(path, '', { mode: 0o600 });
  const log = openSync(path, 'a');
  const child = spawn(process.execPath, [join(import.meta.dirname, 'background.js')], {
    env: { ...process.env, ...settings },
    stdio: ['ignore', log, log],
    detached: true,
  });
  child.unref();
  return {
    hasEnded: () => child.exitCode !== null || child.signalCode !== null,
    lastWords: () => readFileSync(path, 'utf8').split(PROBLEM_PREFIX).at(-1)?.trim() || 'The service did not start.',
  };
}

/**
 * Over HTTP, the current revision repeats parts of the body as headers.
 * @param {Message} message
 */
function mirrored({ method, params }) {
  const version = params?._meta?.[VERSION_KEY];
  if (!version) return {};
  const parts = Object.entries({ 'mcp-protocol-version': version, 'mcp-method': method, 'mcp-name': params.name });
  /** @param {unknown} value */
  const encode = (value) => `=?base64?${Buffer.from(String(value)).toString('base64')}?=`;
  return Object.fromEntries(parts.filter(([, value]) => value).map(([name, value]) => [name, encode(value)]));
}
