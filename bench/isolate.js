// A service whose isolate can be weighed.
import { readFileSync } from 'node:fs';
import { WORKER_SCRIPT } from '../scripts/paths.js';
import { connectCdp, freePort, resultOf, startStack, WORKER_NAME, wrappedIn } from '../tests/support/index.js';

export const MB = 1 << 20;

/** @param {Parameters<typeof startStack>[0]} options */
export async function startWeighedStack(options) {
  const { modules } = wrappedIn(new URL('measured-worker.js', import.meta.url));
  const contents = `${readFileSync(WORKER_SCRIPT)}\nglobalThis.wasmBytes = () => wasm.memory.buffer.byteLength;`;
  const inspectorPort = await freePort();
  const stack = await startStack({
    ...options,
    worker: {
      unsafeInspectorProxy: true,
      modules: modules.map((module) => (module.path === WORKER_SCRIPT ? { ...module, contents } : module)),
    },
    shared: { inspectorPort },
  });

  /** Attaches to the isolate. `weigh` gives the MB of its JavaScript heap, its buffers and its WASM memory. */
  async function scales() {
    const inspector = await connectCdp(`ws://127.0.0.1:${inspectorPort}/${WORKER_NAME}`);
    async function weigh() {
      const { usedSize, embedderHeapUsedSize, backingStorageSize } = await inspector.send('Runtime.getHeapUsage');
      const wasmBytes = resultOf(await stack.request(undefined, 'GET', '/wasm-bytes'));
      return [usedSize + embedderHeapUsedSize, backingStorageSize, wasmBytes].map((bytes) => bytes / MB);
    }
    return { weigh, [Symbol.dispose]: () => inspector.close() };
  }
  return { ...stack, scales };
}
