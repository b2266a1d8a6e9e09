// The Browser Run stand-in's Quick Actions, on one Chromium that starts when first needed.
import { z } from 'zod';
import { connectCdp, startChromium } from './chromium.js';

const SHARED = z.strictObject({
  url: z.url(),
  gotoOptions: z
    .strictObject({
      waitUntil: z.enum(['domcontentloaded', 'load', 'networkidle0', 'networkidle2']).optional(),
      timeout: z.number().max(60_000).optional(),
    })
    .optional(),
  actionTimeout: z.number().max(120_000).optional(),
  bestAttempt: z.boolean().optional(),
  rejectResourceTypes: z.array(z.string()).optional(),
  rejectRequestPattern: z.array(z.string()).optional(),
});

/** Each action's body, and the expression that gives its result. @type {Record<string, [z.ZodType, (body: any) => string]>} */
const ACTIONS = {
  markdown: [
    SHARED,
    () => `document.querySelectorAll('h1').forEach((heading) => heading.prepend('# ')), document.body.innerText`,
  ],
  links: [
    SHARED.extend({ visibleLinksOnly: z.boolean().optional(), excludeExternalLinks: z.boolean().optional() }),
    () => `[...document.links].map((link) => link.href)`,
  ],
  scrape: [
    SHARED.extend({ elements: z.array(z.strictObject({ selector: z.string() })).min(1) }),
    ({ elements }) => `${JSON.stringify(elements)}.map(({ selector }) => ({
      selector,
      results: [...document.querySelectorAll(selector)].map((element) => {
        const { width, height, top, left } = element.getBoundingClientRect();
        const attributes = [...element.attributes].map(({ name, value }) => ({ name, value }));
        return { text: element.innerText, html: element.innerHTML, attributes, width, height, top, left };
      }),
    }))`,
  ],
  json: [
    SHARED.extend({ prompt: z.string(), response_format: z.object({}).optional() }),
    ({ prompt }) => `({ prompt: ${JSON.stringify(prompt)} + '\\n' + document.body.innerText })`,
  ],
};

/** What every Quick Action reports as its browser time, so that a test can tell it from the time that passed. */
export const REPORTED_MS = 1234;

/**
 * @param {number} status
 * @param {string} message
 * @param {number} [code]
 */
export const refusal = (status, message, code) => ({ status, body: { success: false, errors: [{ message, code }] } });

export function quickActions() {
  /** @type {ReturnType<typeof startChromium> | undefined} */
  let chromium;

  /**
   * @param {string} action
   * @param {any} body
   * @returns {Promise<import('./stand-in.js').Answer>}
   */
  async function run(action, body) {
    if (!Object.hasOwn(ACTIONS, action)) return refusal(404, 'No such route');
    const [shape, expression] = ACTIONS[action];
    const { error } = shape.safeParse(body);
    if (error) return refusal(400, error.message);

    const cdp = await connectCdp((await (chromium ??= startChromium())).endpoint);
    const page = await cdp.newPage();
    const headers = { 'x-browser-ms-used': String(REPORTED_MS) };
    /** @type {{url: string, status: number}[]} */
    const redirectChain = [];
    cdp.events.on('Network.requestWillBeSent', ({ type, redirectResponse: hop }) => {
      if (type === 'Document' && hop) redirectChain.push({ url: hop.url, status: hop.status });
    });
    try {
      await page.send('Network.enable');
      await page.goto(body.url);
      const result = await page.evaluate(expression(body));
      const meta = await page.evaluate(`({
        status: performance.getEntriesByType('navigation')[0].responseStatus,
        title: document.title,
        finalUrl: location.href,
      })`);
      return { headers, body: { success: true, result, meta: { ...meta, redirectChain } } };
    } catch (failure) {
      const code = String(failure).includes('net::') ? 5006 : 6005;
      return { headers, ...refusal(422, `${failure} at ${body.url}`, code) };
    } finally {
      await page.close().catch(() => {});
      cdp.close();
    }
  }

  return { run, stop: async () => (await chromium)?.stop() };
}
