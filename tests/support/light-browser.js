// For tests and benchmarks of admission, which need many browsers and no page: it answers CDP as one blank tab.
const PAGE = { targetId: 'page', type: 'page', url: 'about:blank' };
const ONE_PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** @type {Record<string, object>} */
const RESULTS = {
  'Page.getFrameTree': { frameTree: { frame: { id: PAGE.targetId, loaderId: 'loader', url: PAGE.url } } },
  'Page.captureScreenshot': { data: ONE_PIXEL },
};

/** @param {import('ws').WebSocket} client */
function serve(client) {
  client.on('error', () => {});
  client.on('message', (data) => {
    const { id, method, sessionId } = JSON.parse(String(data));
    if (method === 'Target.setAutoAttach' && !sessionId) {
      client.send(
        JSON.stringify({ method: 'Target.attachedToTarget', params: { sessionId: 'session', targetInfo: PAGE } }),
      );
    }
    client.send(JSON.stringify({ id, sessionId, result: RESULTS[method] ?? {} }));
  });
}

/** @returns {Promise<import('./browser-run.js').Browser>} */
export async function launchLight() {
  const { promise: exited, resolve } = Promise.withResolvers();
  return { connect: async () => serve, exited, stop: () => resolve(undefined) };
}
