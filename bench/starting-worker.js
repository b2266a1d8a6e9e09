// Loads the built Worker on request, since a module's own scope has no clock, and times that and its first answer.
export default {
  /** @type {(request: Request, ...rest: unknown[]) => Promise<Response>} */
  async fetch(request, ...rest) {
    const began = Date.now();
    // @ts-expect-error: workerd finds it beside this module.
    const { default: worker } = await import('./index.js');
    const loaded = Date.now();
    const { status } = await worker.fetch(request, ...rest);
    return Response.json({ status, moduleMs: loaded - began, answerMs: Date.now() - loaded });
  },
};
