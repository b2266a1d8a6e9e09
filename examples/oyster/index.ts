// A Worker that borrows a browser over a service binding.
//   GET /?url=...          the page's title and snapshot, as JSON
//   GET /picture?url=...   a screenshot
import { type OysterBinding, OysterFailure, connectBrowser, overBinding } from 'oyster-browser/client';

type Env = { OYSTER: OysterBinding };

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { pathname, searchParams } = new URL(request.url);
    const url = searchParams.get('url');
    if (!url) return new Response('Add ?url=https://example.com/\n', { status: 400 });

    // The binding trusts this Worker to say who is calling. A real one takes that from its own sign-in.
    const owner = { teamId: 'example', agentId: 'reader', sessionId: crypto.randomUUID() };
    const { signal } = request;
    try {
      const browser = await connectBrowser(overBinding(env.OYSTER));
      const { leaseId } = await browser.call(owner, { kind: 'open', url: null }, signal);
      try {
        const { title } = await browser.call(owner, { kind: 'navigate', leaseId, url }, signal);
        if (pathname === '/picture') {
          const { bytes, contentType } = await browser.call(owner, { kind: 'screenshot', leaseId }, signal);
          return new Response(bytes, { headers: { 'content-type': contentType } });
        }
        const { tree } = await browser.call(owner, { kind: 'snapshot', leaseId }, signal);
        return Response.json({ title, tree });
      } finally {
        // Without the signal, so that the bill stops even when the visitor has left.
        await browser.call(owner, { kind: 'close', leaseId });
      }
    } catch (error) {
      if (!(error instanceof OysterFailure)) throw error;
      return Response.json({ failure: error._tag, message: error.message }, { status: error.retryable ? 503 : 422 });
    }
  },
};
