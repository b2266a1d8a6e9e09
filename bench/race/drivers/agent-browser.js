// Windows and batches are outside its default tools, so it races with all of them and is charged for the default list.
import { existsSync, readFileSync } from 'node:fs';
import { kill } from '../../../tests/support/index.js';
import { joined } from '../driver.js';
import { connectStdio, installed, startPeer } from '../peers.js';

const QUIET = { AGENT_BROWSER_NO_VERSION_CHECK: '1' };
/** Its smallest snapshot that keeps the text. */
const WHOLE = { interactive: false, compact: true };

/** @returns {Promise<import('../driver.js').Driver & {call: import('../../operations/jobs.js').Peer}>} */
export async function start() {
  const command = await installed(`agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
  const peer = await startPeer((cdp, home) => ({
    command,
    args: ['mcp', '--tools', 'all'],
    env: { ...QUIET, AGENT_BROWSER_CDP: cdp, AGENT_BROWSER_SOCKET_DIR: home, AGENT_BROWSER_IDLE_TIMEOUT_MS: '120000' },
  }));
  // The server starts a detached daemon, which leaves its pid in the socket folder.
  function endDaemon() {
    const file = `${peer.home}/default.pid`;
    if (existsSync(file)) kill(parseInt(readFileSync(file, 'utf8')));
  }
  process.prependListener('exit', endDaemon);

  /** @type {typeof peer.call} */
  const call = (name, args) => peer.call(`agent_browser_${name}`, args);
  /** @param {string} url */
  const navigate = (url) => call('open', { url });
  /** @param {string} ref */
  const click = (ref) => call('click', { selector: `@${ref}` });
  const snapshot = () => call('snapshot', WHOLE);
  const delta = () => call('snapshot', { ...WHOLE, delta: true });
  /** @param {string[][]} commands */
  const batch = (...commands) => call('batch', { bail: true, omitCommand: true, commands });
  /** @param {import('../driver.js').Field} field */
  const fill = ({ role, ref, value }) =>
    value === true ? ['check', `@${ref}`] : [role === 'combobox' ? 'select' : 'fill', `@${ref}`, value];

  return {
    call,
    refPattern: /\bref=(\w+)/,
    begin: navigate,
    open: async (url) => joined(await call('window_new'), await navigate(url)),
    close: () => call('tab_close'),
    navigate,
    snapshot,
    interactive: () => call('snapshot', { interactive: true }),
    watch: async () => joined(await snapshot(), await delta()),
    steps: [
      async (ref) => joined(await click(ref), await delta()),
      (ref) => batch(['click', `@${ref}`], ['snapshot', '--compact', '--delta']),
      async (ref) => joined(await click(ref), await snapshot()),
    ],
    submit: (fields, ref) => batch(...fields.map(fill), ['click', `@${ref}`]),
    screenshot: () => call('screenshot'),
    async tools() {
      const plain = await connectStdio({ command, args: ['mcp'], env: QUIET }, peer.home);
      return plain.tools().finally(plain.close);
    },
    async stop() {
      // First, or a call still in flight would start another daemon.
      await peer.stop();
      endDaemon();
      process.off('exit', endDaemon);
    },
  };
}
