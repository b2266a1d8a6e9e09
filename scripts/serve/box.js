// Runs the box, and starts it again at the same address whenever it dies.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { BOX_PROGRAM } from '../paths.js';
import { Problem } from '../problem.js';
import { LOOPBACK } from './loopback.js';

const FIRST_RESTART_MS = 100;
const LONGEST_RESTART_MS = 10_000;
const STOP_GRACE_MS = 5_000;
const LINES_QUOTED = 20;

/**
 * @param {Record<string, string>} settings
 * @param {(line: string) => void} log
 */
export async function startBox(settings, log) {
  const stopping = new AbortController();
  /** @type {import('node:child_process').ChildProcess} */
  let child;
  const end = () => child.kill();

  /**
   * @param {string} address
   * @returns {Promise<string>} The box's URL, once it can serve.
   */
  function launch(address) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('OYSTER_'));
    const env = { ...Object.fromEntries(inherited), ...settings, OYSTER_BOX_LISTEN: address };
    // In a group of its own, so that Ctrl+C leaves the stopping to us. If we are killed, its closed stdin ends it.
    const { stdout, stderr } = (child = spawn(BOX_PROGRAM, { env, detached: true }));
    /** @type {string[]} */
    let said = [];
    return new Promise((resolve, reject) => {
      /** @param {string} line */
      const hear = (line) => {
        said = [...said, line].slice(-LINES_QUOTED);
        if (line.includes('"listening"')) resolve(JSON.parse(line).url);
        else log(line);
      };
      for (const input of [stdout, stderr]) createInterface({ input }).on('line', hear);
      child.on('error', (error) => reject(new Problem(`The box could not be run: ${error.message}`)));
      child.on('close', () => reject(new Problem(`The box did not start:\n${said.join('\n')}`)));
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
