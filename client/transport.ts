import { type Caller, type Route, toRequest } from '../src/worker/routes.js';

export type { Agent, Caller, LeaseOwner, Route, Upload } from '../src/worker/routes.js';

/** Carries one request to the Worker. `caller` is null where anyone may ask. */
export type Transport = (caller: Caller | null, route: Route, signal?: AbortSignal) => Promise<Response>;

/** A service binding to the `OysterBrowser` entrypoint, as far as the client uses it. */
export type OysterBinding = Readonly<{
  request: (caller: Caller, route: Route, aborted?: () => Promise<boolean>) => Promise<Response>;
}>;

export type HttpFetch = (request: Request) => Promise<Response>;

export type HttpOptions = Readonly<{
  url: string | URL;
  /** Gives a token with the caller's claims. The Worker believes the token, and is not told the caller otherwise. */
  token: (caller: Caller | null) => string | Promise<string>;
  fetch?: HttpFetch;
}>;

export function overBinding(binding: OysterBinding): Transport {
  return async (caller, route, signal) => {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const abort = () => resolve(true);
    signal?.addEventListener('abort', abort);
    try {
      return await binding.request(caller ?? { role: 'admin' }, route, signal && (() => promise));
    } finally {
      signal?.removeEventListener('abort', abort);
      resolve(false);
    }
  };
}

export function overHttp({ url, token, fetch = (request) => globalThis.fetch(request) }: HttpOptions): Transport {
  const base = new URL(url).href.replace(/\/+$/, '');
  return async (caller, route, signal) => {
    const authorization = `Bearer ${(await token(caller)).trim()}`;
    return fetch(toRequest(base, route, { authorization }, signal));
  };
}
