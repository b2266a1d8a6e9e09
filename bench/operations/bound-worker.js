// Another Worker, which passes each request on over its service binding. The bearer is the caller's claims, in base64.
export default {
  /** @type {(request: Request, env: {OYSTER: {request(caller: object, route: object): Promise<Response>}}) => Promise<Response>} */
  async fetch(request, { OYSTER }) {
    const { method, headers, url } = request;
    const { pathname, search } = new URL(url);
    const caller = JSON.parse(atob(headers.get('authorization')?.split(' ')[1] ?? ''));
    const contentType = headers.get('content-type');
    const body = contentType === 'application/json' ? (await request.text()) || undefined : request.body;
    return OYSTER.request(caller, { method, path: pathname + search, contentType, body });
  },
};
