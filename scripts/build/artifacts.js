// Turns the source into dist/. Cargo decides what needs compiling, and an unchanged file is never rewritten.
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { build } from 'esbuild';
import { BOX_PLATFORM, BOX_PROGRAM, PLATFORM, ROOT, WORKER_SCRIPT, WORKER_WASM } from '../paths.js';
import { Problem } from '../problem.js';
import { announce, ask, run } from './commands.js';
import { ensureRust, ensureWasmBindgen, ensureWasmTarget, WASM_TARGET } from './tools.js';

/** @typedef {'release' | 'dev'} Profile */

/** package.json's `#wasm` points here. */
const GLUE = join(ROOT, 'target/glue');

// The abort handler makes a trap that is no panic, such as running out of memory, replace the isolate too.
const BINDGEN_FLAGS = ['--target', 'module', '--out-name', 'oyster_browser', '--force-enable-abort-handler'];

const GLUE_EDITS = [
  // In workerd a plain import of a .wasm file already gives the uninstantiated module.
  ['import source ', 'import '],
  // Every wake of a task comes this way, and workerd's own function costs a tenth of all the Worker's time.
  ['queueMicrotask(arg0);', 'void Promise.resolve().then(arg0);'],
  // The glue's own hook runs in the WASM, which cannot run once its stack is spent. The isolate would then stay broken.
  ['__wbg_call_abort_hook();\n    throw e;', 'console.error(e);\n    abortIsolate(String(e));\n    throw e;'],
];

/** @param {Profile} profile */
export async function buildWorker(profile = 'release') {
  ensureRust();
  await ensureWasmTarget();
  announce('Building the Worker');
  const crate = ['--lib', '--crate-type', 'cdylib', '--features', 'entry'];
  await run(['cargo', 'rustc', '--profile', profile, ...crate, '--target', WASM_TARGET]);
  await generateGlue(join(cargoOutput(profile, WASM_TARGET), 'oyster_browser.wasm'));
  publish(WORKER_WASM, readFileSync(join(GLUE, basename(WORKER_WASM))));
  publish(WORKER_SCRIPT, await bundle(join(ROOT, 'src/worker/entry.js')));
}

/** @param {Profile} profile */
export async function buildBox(profile = 'release') {
  ensureRust();
  announce('Building the box');
  await run(['cargo', 'build', '--profile', profile, '--package', 'oyster-box']);
  publish(BOX_PROGRAM, readFileSync(join(cargoOutput(profile), 'oyster-box')), 0o755);
  publish(BOX_PLATFORM, PLATFORM);
}

/** The client's catalog and types come from the Rust types. */
export async function buildClient() {
  ensureRust();
  announce('Building the client');
  await run([process.execPath, 'client/generate.js']);
  await run(['tsc', '--project', 'scripts/build/client.tsconfig.json']);
}

/**
 * Makes one module of a Worker's entry point and all that it imports, the WASM aside.
 * @param {string} entry
 */
export async function bundle(entry) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    bundle: true,
    format: 'esm',
    external: ['cloudflare:*', '*.wasm'],
    write: false,
  });
  return outputFiles[0].text;
}

/** @param {Profile} profile */
function cargoOutput(profile, target = '') {
  const metadata = ask(['cargo', 'metadata', '--format-version', '1', '--no-deps']);
  if (!metadata) throw new Problem('`cargo metadata` failed. Run it to see why.');
  return join(JSON.parse(metadata).target_directory, target, profile === 'dev' ? 'debug' : profile);
}

/** @param {string} wasm */
async function generateGlue(wasm) {
  const stamp = join(
    GLUE,
    `made-from-${hash('sha1', [hash('sha1', readFileSync(wasm)), BINDGEN_FLAGS, GLUE_EDITS].join())}`,
  );
  if (existsSync(stamp)) return;
  rmSync(GLUE, { recursive: true, force: true });
  await run([await ensureWasmBindgen(), ...BINDGEN_FLAGS, '--out-dir', GLUE, wasm]);
  const script = join(GLUE, 'oyster_browser.js');
  let glue = readFileSync(script, 'utf8');
  for (const [generated, wanted] of GLUE_EDITS) {
    if (!glue.includes(generated))
      throw new Problem(`wasm-bindgen no longer writes "${generated}". Update GLUE_EDITS.`);
    glue = glue.replace(generated, wanted);
  }
  writeFileSync(script, glue);
  writeFileSync(stamp, '');
}

/**
 * Replaces a file in one step, as a running server may be reading or executing it.
 * @param {string} path
 * @param {string | Buffer} contents
 */
function publish(path, contents, mode = 0o644) {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(contents))) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, contents, { mode });
  renameSync(`${path}.new`, path);
}
