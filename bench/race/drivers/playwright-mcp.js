import { joined } from '../driver.js';
import { installed, startPeer } from '../peers.js';

/** @returns {Promise<import('../driver.js').Driver>} */
export async function start() {
  const program = await installed('@playwright/mcp/cli.js');
  const peer = await startPeer((cdp) => ({ args: [program, '--cdp-endpoint', cdp] }));
  /** @type {typeof peer.call} */
  const call = (name, args) => peer.call(`browser_${name}`, args);
  /** @param {string} url */
  const navigate = (url) => call('navigate', { url });
  let sessions = 0;

  return {
    refPattern: /\[ref=(\w+)\]/,
    begin: navigate,
    open: (url) => call('tabs', { action: 'new', url, isolatedContext: `s${++sessions}` }),
    close: () => call('tabs', { action: 'close' }),
    navigate,
    snapshot: () => call('snapshot'),
    steps: [
      async (target) => {
        // A click's own answer carries a diff, unless much has changed.
        const answer = await call('click', { target });
        return answer.text.includes('```diff') ? answer : joined(answer, await call('snapshot'));
      },
    ],
    async submit(filled, target) {
      const fields = filled.map(({ role, ref, value }) => ({
        name: role,
        type: role,
        target: ref,
        value: String(value),
      }));
      return joined(await call('fill_form', { fields }), await call('click', { target }));
    },
    screenshot: () => call('take_screenshot', { scale: 'css' }),
    tools: peer.tools,
    stop: peer.stop,
  };
}
