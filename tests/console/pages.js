// Pages for a person to work on. They report what happens to them, since the agent cannot look while it is paused.
import { randomUUID } from 'node:crypto';
import { until } from '../support/index.js';

/** Puts an element 200 by 40 pixels in the left margin. Its middle is at 100, `top` + 20. */
export const at = (top) => `style="position: absolute; left: 0; top: ${top}px; width: 200px; height: 40px"`;

/** Its scripts call `tell(words)`, and `paint(colour)` for the background. */
export function reportingPage(site, body) {
  const path = `/told-${randomUUID()}`;
  site.route(path, '');
  const url = site.page(`<!doctype html><script>
    const tell = (words) => void fetch('${path}?' + new URLSearchParams({ words }));
    const paint = (colour) => void (document.documentElement.style.background = '#' + colour);
  </script><body style="margin: 0">${body}`);
  const told = () => site.hits(path).map((hit) => hit.url.searchParams.get('words'));
  const tells = (words) =>
    until(() => told().includes(words)).catch(() =>
      Promise.reject(new Error(`The page never told ${JSON.stringify(words)}, only ${JSON.stringify(told())}`)),
    );
  return { url, told, tells };
}
