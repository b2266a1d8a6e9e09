// The peers are installed on first use, outside the project, and each runs on a Chromium of its own.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { announce, run } from '../../scripts/build/commands.js';
import { CACHE } from '../../scripts/paths.js';
import { startChromium, tempDir } from '../../tests/support/index.js';
import { connectMcp } from './driver.js';

const PACKAGES = { '@playwright/mcp': '0.0.88', 'chrome-devtools-mcp': '1.17.0', 'agent-browser': '0.45.0' };
const FOLDER = join(CACHE, 'peers');

/** @typedef {{command?: string, args: string[], env?: Record<string, string>}} Program */

/** The path of a file in the peers' packages. @param {string} path */
export async function installed(path) {
  const manifest = JSON.stringify({ private: true, dependencies: PACKAGES });
  const stamp = join(FOLDER, 'installed');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== manifest) {
    announce('Installing the peers');
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(join(FOLDER, 'package.json'), manifest);
    await run(['npm', 'install', '--prefix', FOLDER, '--no-audit', '--no-fund', '--loglevel=error']);
    writeFileSync(stamp, manifest);
  }
  return join(FOLDER, 'node_modules', path);
}

/**
 * Starts a server that sees none of this environment but PATH, and has `home` as its every folder.
 * @param {Program} program
 * @param {string} home
 */
export function connectStdio({ command = process.execPath, args, env }, home) {
  const environment = { PATH: process.env.PATH ?? '', HOME: home, TMPDIR: home, ...env };
  return connectMcp(new StdioClientTransport({ command, args, env: environment, cwd: home, stderr: 'ignore' }));
}

/** @param {(cdpEndpoint: string, home: string) => Program} program */
export async function startPeer(program) {
  const chromium = await startChromium();
  const home = tempDir();
  const mcp = await connectStdio(program(chromium.endpoint, home), home);
  return {
    ...mcp,
    home,
    async stop() {
      await chromium.stop();
      await mcp.close();
    },
  };
}
