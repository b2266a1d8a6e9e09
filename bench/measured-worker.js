// The built Worker, with routes for measuring its memory.
// @ts-expect-error: workerd finds it beside this module.
import worker from './index.js';

// @ts-expect-error: likewise.
export * from './index.js';

export default {
  /** @type {(request: Request, ...rest: unknown[]) => Response} */
  fetch(request, ...rest) {
    if (request.url.endsWith('/wasm-bytes')) return Response.json(Reflect.get(globalThis, 'wasmBytes')());
    if (!request.url.endsWith('/collect')) return worker.fetch(request, ...rest);
    // V8 must be run with --expose-gc.
    globalThis.gc?.();
    return new Response();
  },
};
