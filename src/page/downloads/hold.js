// Holds on to what a page downloads from its own memory. Pages revoke a blob: URL as soon as they have clicked it.
(() => {
  if (Object.hasOwn(globalThis, 'oysterTakeDownload')) return;
  const MAX_HELD = 8;
  const MAX_TOLD_CHARS = 100_000;
  /** @type {{ url: string, blob: Promise<Blob | null> }[]} */
  const held = [];

  /** @param {string} url */
  const load = (url) =>
    fetch(url)
      .then((response) => (response.ok ? response.blob() : null))
      .catch(() => null);

  // An element with this id could pass for the API, which a document with an opaque origin lacks.
  if (globalThis.navigation instanceof Navigation) {
    navigation.addEventListener('navigate', (event) => {
      const { url, sameDocument } = event.destination;
      if (!event.isTrusted || sameDocument) return;
      const isLocal = /^(blob|data):/.test(url);
      if (isLocal) {
        held.push({ url, blob: load(url) });
        if (held.length > MAX_HELD) held.shift();
      }
      if (event.downloadRequest === null) return;
      const name = event.downloadRequest.slice(0, MAX_TOLD_CHARS);
      const keep = Reflect.get(globalThis, 'oysterKeepDownload');
      if (!isLocal || typeof keep !== 'function') return Reflect.get(globalThis, 'oysterExpectDownload')?.(name);
      event.preventDefault();
      keep(JSON.stringify([url.length > MAX_TOLD_CHARS ? '' : url, name.toWellFormed()]));
    });
  }

  /**
   * Gives the bytes of the download at `url`, which is empty for a data: URL too long to pass on.
   * @param {string} url
   */
  function take(url) {
    const index = held.findIndex((entry) => (url ? entry.url === url : entry.url.startsWith('data:')));
    return index >= 0 ? held.splice(index, 1)[0]?.blob : url ? load(url) : null;
  }

  Object.assign(globalThis, { oysterTakeDownload: take });
})();
