// The fixture site, and a resolver for it.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { serveDns } from '../../scripts/serve/dns.js';
import { listen, LOOPBACK } from '../../scripts/serve/loopback.js';

/** @typedef {(request: import('node:http').IncomingMessage, response: import('node:http').ServerResponse, body: Buffer) => unknown} Handler */

const TYPES = { '.js': 'text/javascript', '.css': 'text/css', '.json': 'application/json' };

/** A web server that records what reaches it. One that a stack does not allow is a canary. */
export async function startSite({ address = LOOPBACK } = {}) {
  /** @type {Map<string, string | Buffer | Handler>} */
  const routes = new Map();
  /** @type {{method?: string, path: string, url: URL, headers: import('node:http').IncomingHttpHeaders, body: string}[]} */
  const requests = [];
  /** @type {Set<import('node:net').Socket>} */
  const sockets = new Set();

  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const url = new URL(request.url ?? '/', `http://${headers.host}`);
    const path = url.pathname;
    const body = await buffer(request).catch(() => Buffer.alloc(0));
    requests.push({ method, path, url, headers, body: body.toString() });
    const route = routes.get(path);
    if (typeof route === 'function') return route(request, response, body);
    const type = Object.entries(TYPES).find(([ending]) => path.endsWith(ending))?.[1] ?? 'text/html';
    response.writeHead(route === undefined ? 404 : 200, { 'content-type': `${type}; charset=utf-8` });
    response.end(route ?? 'Not found');
  });
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  const port = await listen(server, 0, address);
  const origin = `http://${address}:${port}`;

  /**
   * Serves `content` at `path`, and gives its URL.
   * @param {string} path
   * @param {string | Buffer | Handler} content
   */
  function route(path, content) {
    routes.set(path, content);
    return origin + path;
  }

  return {
    server,
    port,
    origin,
    /** Its names, as OYSTER_ALLOW_PRIVATE lists them. Each is a different site to a browser. */
    hosts: [address, 'localhost', 'a.test', 'b.test'].map((name) => `${name}:${port}`),
    requests,
    route,
    /** Serves `content` at a new path. @param {string | Buffer | Handler} content */
    page: (content) => route(`/page-${routes.size}`, content),
    /** The same URL on another of the site's names. @param {string} url */
    crossSite: (url, name = 'b.test') => url.replace(address, name),
    /** @param {string} path */
    hits: (path) => requests.filter((request) => request.path === path),
    stop() {
      server.close();
      sockets.forEach((socket) => socket.destroy());
    },
  };
}

/** Stands in for DNS over HTTPS. Until told otherwise, localhost and names under `.test` are 127.0.0.1. */
export async function startDns() {
  /** @type {Map<string, string[] | undefined | ((type: 'A' | 'AAAA') => string[] | undefined)>} */
  const records = new Map();
  /** @type {{name: string, type: string}[]} */
  const questions = [];
  const server = await serveDns(async (name, type) => {
    questions.push({ name, type });
    if (!records.has(name)) return name === 'localhost' || name.endsWith('.test') ? [LOOPBACK] : undefined;
    const record = records.get(name);
    return typeof record === 'function' ? record(type) : record;
  });
  return { ...server, questions, records };
}
