import { joined } from '../driver.js';
import { installed, startPeer } from '../peers.js';

const QUIET = {
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
  CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: '1',
};

/** @returns {Promise<import('../driver.js').Driver>} */
export async function start() {
  const program = await installed('.bin/chrome-devtools-mcp');
  const peer = await startPeer((cdp) => ({
    args: [program, '--wsEndpoint', cdp, '--no-usage-statistics', '--no-performance-crux'],
    env: QUIET,
  }));
  let pageId = 1;
  let sessions = 0;
  /** @type {typeof peer.call} */
  const call = (name, args) => peer.call(name, { pageId, ...args });
  /** It has no diff, so a step asks for a snapshot with the click. @param {string} uid */
  const step = (uid) => call('click', { uid, includeSnapshot: true });

  /** It reports a failed navigation in words, without the error flag. @param {string} url */
  async function navigate(url) {
    const answer = await call('navigate_page', { url });
    if (answer.text.includes('Unable to navigate')) throw new Error(answer.text);
    return answer;
  }

  return {
    refPattern: /\buid=(\w+)/,
    begin: navigate,
    async open(url) {
      const answer = await peer.call('new_page', { url, isolatedContext: `s${++sessions}` });
      pageId = Number(/^(\d+):.*\[selected\]/m.exec(answer.text)?.[1]);
      return answer;
    },
    close: () => call('close_page'),
    navigate,
    snapshot: () => call('take_snapshot'),
    steps: [step],
    async submit(fields, uid) {
      const elements = fields.map(({ ref, value }) => ({ uid: ref, value: String(value) }));
      return joined(await call('fill_form', { elements }), await step(uid));
    },
    screenshot: () => call('take_screenshot'),
    tools: peer.tools,
    stop: peer.stop,
  };
}
