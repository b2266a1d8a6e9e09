// Runs the box, and starts it again at the same address whenever it dies.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { BOX_PLATFORM, BOX_PROGRAM, expandHome, PLATFORM, ROOT } from '../paths.js';
import { Problem } from '../problem.js';
import { LOOPBACK } from './loopback.js';
import { isProgram, quoted } from './programs.js';

const FIRST_RESTART_MS = 100;
const LONGEST_RESTART_MS = 10_000;
const STOP_GRACE_MS = 5_000;
const LINES_QUOTED = 20;

const HOW_TO_BUILD = `Build it with Rust (https://rustup.rs):
  cargo install --locked --path ${quoted(`${ROOT}/box`)} --target-dir "$(mktemp -d)"
Then set OYSTER_BOX_PATH=~/.cargo/bin/oyster-box`;

/**
 * Gives the path of a box that suits this machine.
 * @param {Record<string, string | undefined>} settings
 */
export function requireBox({ OYSTER_BOX_PATH }) {
  if (OYSTER_BOX_PATH) {
    const chosen = resolve(expandHome(OYSTER_BOX_PATH.trim()));
    if (isProgram(chosen)) return chosen;
    throw new Problem(`OYSTER_BOX_PATH is ${OYSTER_BOX_PATH}, which is not a program. Correct it, or unset it.`);
  }
  if (!isProgram(BOX_PROGRAM)) throw new Problem(`The box has not been built. In ${ROOT}, run: npm run build`);
  const builtFor = existsSync(BOX_PLATFORM) ? readFileSync(BOX_PLATFORM, 'utf8') : PLATFORM;
  if (builtFor === PLATFORM) return BOX_PROGRAM;
  throw new Problem(
    `The box was built for ${builtFor}, and this is ${PLATFORM}. ` +
      `It keeps pages off your network, so no browser runs without it. ${HOW_TO_BUILD}`,
  );
}

/**
 * @param {Record<string, string>} settings
 * @param {(line: string) => void} log
 */
export async function startBox(settings, log) {
  const program = requireBox(settings);
  const stopping = new AbortController();
  /** @type {import('node:child_process').ChildProcess} */
  let child;
  let hasServed = false;
  const end = () => child.kill();

  /**
   * @param {string} address
   * @returns {Promise<string>} The box's URL, once it can serve.
   */
  function launch(address) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('OYSTER_'));
    const env = { ...Object.fromEntries(inherited), ...settings, OYSTER_BOX_LISTEN: address };
    // In a group of its own, so that Ctrl+C leaves the stopping to us. If we are killed, its closed stdin ends it.
    const { stdout, stderr } = (child = spawn(program, { env, detached: true }));
    /** @type {string[]} */
    let said = [];
    return new Promise((resolve, reject) => {
      /** @param {string} line */
      const hear = (line) => {
        said = [...said, line].slice(-LINES_QUOTED);
        if (line.includes('"listening"')) resolve(JSON.parse(line).url);
        else if (hasServed) log(line);
      };
      for (const input of [stdout, stderr]) createInterface({ input }).on('line', hear);
      child.on('error', (error) => reject(notStarted(error.message)));
      child.on('close', () => reject(notStarted(said.join('\n').trim())));
    });
  }

  const isRunning = () => child.exitCode === null && child.signalCode === null;

  /** @param {string} address */
  async function supervise(address) {
    const { signal } = stopping;
    for (let pause = FIRST_RESTART_MS; ;) {
      if (isRunning()) await once(child, 'exit', { signal });
      await sleep(pause, undefined, { signal });
      log('The box ended, and is being started again.');
      pause = await launch(address).then(
        () => FIRST_RESTART_MS,
        () => Math.min(pause * 2, LONGEST_RESTART_MS),
      );
    }
  }

  process.on('exit', end);
  const url = await launch(settings.OYSTER_BOX_LISTEN ?? `${LOOPBACK}:0`);
  hasServed = true;
  supervise(new URL(url).host).catch((error) => {
    if (!stopping.signal.aborted) throw error;
  });

  return {
    url,
    get pid() {
      return /** @type {number} */ (child.pid);
    },
    async stop() {
      stopping.abort();
      process.off('exit', end);
      if (!isRunning()) return;
      const force = setTimeout(() => child.kill('SIGKILL'), STOP_GRACE_MS);
      end();
      await once(child, 'exit');
      clearTimeout(force);
    },
  };
}

/** @param {string} said */
function notStarted(said) {
  // The box signs its own complaints. Any other is the system's, as when its C library is too old.
  if (!/^oyster-box: /m.test(said)) return new Problem(`The box cannot run here: ${said}\n${HOW_TO_BUILD}`);
  const advice = said.includes('Chromium did not start') ? '\nMend that, or set CHROME_PATH to another Chromium.' : '';
  return new Problem(`The box did not start:\n${said}${advice}`);
}
