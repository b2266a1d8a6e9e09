// Holds on to what a page downloads from its own memory. Pages revoke a blob: URL as soon as they have clicked it.
(() => {
  const MAX_HELD = 8;
  /** @type {{ url: string, blob: Promise<Blob | null> }[]} */
  const held = [];

  /** @param {string} url */
  const load = (url) =>
    fetch(url)
      .then((response) => (response.ok ? response.blob() : null))
      .catch(() => null);

  // An element with this id could pass for the API, which a document with an opaque origin lacks.
  if (globalThis.navigation instanceof Navigation) {
    navigation.addEventListener('navigate', ({ isTrusted, destination, downloadRequest }) => {
      if (!isTrusted || destination.sameDocument) return;
      if (/^(blob|data):/.test(destination.url)) {
        held.push({ url: destination.url, blob: load(destination.url) });
        if (held.length > MAX_HELD) held.shift();
      }
      if (downloadRequest !== null)
        Reflect.get(globalThis, 'oysterExpectDownload')?.(downloadRequest.slice(0, 100_000));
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
