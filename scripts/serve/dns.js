// A Worker cannot ask the machine's resolver, so this offers it as DNS over HTTP, in Cloudflare's JSON form.
import { lookup } from 'node:dns/promises';
import { createServer } from 'node:http';
import { isIP } from 'node:net';
import { listen, LOOPBACK } from './loopback.js';

const STATUS = { found: 0, serverFailure: 2, noSuchName: 3 };
const A = { type: 1, family: 4 };
const AAAA = { type: 28, family: 6 };

/** @typedef {(name: string, type: 'A' | 'AAAA') => Promise<string[] | undefined>} Resolve Undefined: no such name. */

/**
 * A look-up holds a thread until the resolver gives up, so all questions about one name share one. The commands also
 * raise UV_THREADPOOL_SIZE: by default, two slow names would stall every other.
 * @param {(name: string) => Promise<{address: string}[]>} lookUp
 * @returns {Resolve}
 */
export function machineResolver(lookUp = (name) => lookup(name, { all: true })) {
  /** @type {Map<string, ReturnType<typeof lookUp>>} */
  const underWay = new Map();
  return async (name) => {
    const found = underWay.get(name) ?? lookUp(name).finally(() => underWay.delete(name));
    underWay.set(name, found);
    try {
      return (await found).map(({ address }) => address);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code === 'ENOTFOUND') return undefined;
      throw error;
    }
  };
}

/**
 * @param {URLSearchParams} question
 * @param {Resolve} resolve
 */
async function answer(question, resolve) {
  const name = question.get('name') ?? '';
  const wantsSix = ['AAAA', String(AAAA.type)].includes(question.get('type') ?? '');
  const { type, family } = wantsSix ? AAAA : A;
  const addresses = await resolve(name, wantsSix ? 'AAAA' : 'A');
  if (!addresses) return { Status: STATUS.noSuchName };
  const records = addresses.filter((data) => isIP(data) === family).map((data) => ({ name, type, TTL: 0, data }));
  return { Status: STATUS.found, Answer: records };
}

/** @param {Resolve} resolve */
export async function serveDns(resolve = machineResolver()) {
  const server = createServer(async (request, response) => {
    const question = new URLSearchParams(request.url?.split('?')[1]);
    const body = await answer(question, resolve).catch(() => ({ Status: STATUS.serverFailure }));
    response.writeHead(200, { 'content-type': 'application/dns-json' }).end(JSON.stringify(body));
  });
  const host = `${LOOPBACK}:${await listen(server)}`;
  return {
    host,
    url: `http://${host}/dns-query`,
    stop() {
      server.close().closeAllConnections();
    },
  };
}
