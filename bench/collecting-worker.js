// The built Worker, unchanged, with a route that collects its garbage. V8 must be run with --expose-gc.
// @ts-expect-error: workerd finds it beside this module.
import worker from './index.js';

// @ts-expect-error: likewise.
export * from './index.js';

export default {
  /** @type {(request: Request, ...rest: unknown[]) => Response} */
  fetch(request, ...rest) {
    if (!request.url.endsWith('/collect')) return worker.fetch(request, ...rest);
    globalThis.gc?.();
    return new Response();
  },
};
