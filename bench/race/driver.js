// One interface over oyster-browser and its peers, each driven through MCP in its own cheapest way.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';

/**
 * @typedef {object} Answer What one or more calls came to. A failed call throws.
 * @property {string} text
 * @property {number} ms
 * @property {number} calls
 * @property {boolean} [hasImage]
 *
 * @typedef {{role: string, ref: string, value: string | true}} Field
 *
 * @typedef {object} Driver
 * @property {RegExp} refPattern Finds a ref in snapshot text.
 * @property {(url: string) => Promise<Answer>} begin The plainest way to a first page.
 * @property {(url: string) => Promise<Answer>} open A fresh session that shares nothing with others.
 * @property {() => Promise<Answer>} close
 * @property {(url: string) => Promise<Answer>} navigate
 * @property {() => Promise<Answer>} snapshot The whole page, however many calls that takes.
 * @property {() => Promise<Answer>} [interactive] Only what can be acted on.
 * @property {() => Promise<Answer>} [watch] The snapshot that later steps are compared with, if not the usual one.
 * @property {((ref: string) => Promise<Answer>)[]} steps Each way to click and learn what changed.
 * @property {(fields: Field[], ref: string) => Promise<Answer>} submit
 * @property {() => Promise<Answer>} screenshot
 * @property {() => Promise<object[]>} tools
 * @property {() => Promise<void>} stop
 */

/** @type {(...answers: Answer[]) => Answer} */
export const joined = (...answers) =>
  answers.reduce((all, { text, ms, calls }) => ({
    text: `${all.text}\n${text}`,
    ms: all.ms + ms,
    calls: all.calls + calls,
  }));

/** @param {Parameters<Client['connect']>[0]} transport */
export async function connectMcp(transport) {
  const client = new Client({ name: 'oyster-bench', version: '1' });
  await client.connect(transport);
  return {
    /** @type {(name: string, args?: Record<string, unknown>) => Promise<Answer>} */
    async call(name, args = {}) {
      const began = performance.now();
      const { content, isError } = await client.callTool({ name, arguments: args });
      const ms = performance.now() - began;
      const parts = /** @type {{type: string, text?: string}[]} */ (content);
      const text = parts.flatMap((part) => part.text ?? []).join('\n');
      if (isError) throw new Error(`${name}: ${text}`);
      return { text, ms, calls: 1, hasImage: parts.some(({ type }) => type === 'image') };
    },
    /** Only what a client passes on to the model. */
    async tools() {
      const tools = [];
      let cursor;
      do {
        const page = await client.listTools({ cursor });
        tools.push(...page.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
        cursor = page.nextCursor;
      } while (cursor);
      return tools;
    },
    close: () => client.close(),
  };
}

/**
 * The ref of the first thing with this role and name.
 * @param {Driver} driver
 * @param {string} text
 * @param {string} role
 * @param {string} name
 */
export function refOf({ refPattern }, text, role, name) {
  const wanted = `${role} "${name}"`;
  for (const line of text.split('\n').filter((each) => each.includes(wanted))) {
    const found = refPattern.exec(line.slice(line.indexOf(wanted))) ?? refPattern.exec(line);
    if (found) return found[1];
  }
  throw new Error(`${wanted} was not shown`);
}
