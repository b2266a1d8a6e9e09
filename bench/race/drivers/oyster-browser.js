import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { startStack } from '../../../tests/support/index.js';
import { connectMcp, joined } from '../driver.js';

/**
 * An answer gives a lease's id or a cursor as `name: value`, on its first or last line.
 * @param {import('../driver.js').Answer} answer
 * @param {string} name
 */
function field({ text }, name) {
  const lines = text.trim().split('\n');
  return new RegExp(`\\b${name}: (\\S+)`).exec(`${lines.at(-1)}\n${lines[0]}`)?.[1];
}

/**
 * @param {string[]} allow
 * @returns {Promise<import('../driver.js').Driver>}
 */
export async function start(allow) {
  const stack = await startStack({ allow });
  const requestInit = { headers: { authorization: `Bearer ${stack.agent().token}` } };
  const mcp = await connectMcp(new StreamableHTTPClientTransport(new URL('/mcp', stack.url), { requestInit }));
  /** @type {string | undefined} */
  let leaseId;
  /** @type {typeof mcp.call} */
  const call = (kind, fields) => mcp.call(`browser_${kind}`, { leaseId, ...fields });

  /** @param {string} mode */
  async function snapshot(mode) {
    const parts = [];
    let cursor;
    do {
      parts.push(await call('snapshot', { mode, cursor }));
      cursor = field(parts[parts.length - 1], 'cursor');
    } while (cursor);
    return joined(...parts);
  }

  /** @param {string} url */
  async function open(url) {
    const answer = await mcp.call('browser_open', { url });
    leaseId = field(answer, 'leaseId');
    return answer;
  }

  return {
    refPattern: /\[([A-Za-z0-9]+)\]/,
    begin: open,
    open,
    close: () => call('close'),
    navigate: (url) => call('navigate', { url }),
    snapshot: () => snapshot('full'),
    interactive: () => snapshot('interactive'),
    steps: [(ref) => call('click', { ref })],
    submit: (fields, button) =>
      call('batch', {
        steps: [...fields.map(({ ref, value }) => ({ kind: 'fill', ref, value })), { kind: 'click', ref: button }],
      }),
    screenshot: () => call('screenshot'),
    tools: mcp.tools,
    stop: () => mcp.close().finally(stack.stop),
  };
}
