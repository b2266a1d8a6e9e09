/**
 * What a Quick Read gathers. Each gives a little more than its bound, so that the caller can tell that it was cut.
 * @param {'links' | 'scrape'} kind
 * @param {string[]} selectors
 * @param {number} max How many links, or characters for each selector.
 * @param {number} maxUrlChars
 */
// oxlint-disable-next-line no-unused-vars
function gather(kind, selectors, max, maxUrlChars) {
  /** A page can hide the document's own methods behind elements of the same name. @param {string} selector */
  const all = (selector) => Document.prototype.querySelectorAll.call(document, selector);

  if (kind === 'links') {
    const links = new Set();
    for (const link of all('a[href], area[href]')) {
      const url = URL.parse(link.getAttribute('href') ?? '', link.baseURI);
      if (url && url.protocol !== 'javascript:') links.add(url.href.slice(0, maxUrlChars + 1));
      if (links.size > max) break;
    }
    return [...links];
  }

  return selectors.map((selector) => {
    let matches;
    try {
      matches = all(selector);
    } catch {
      return null;
    }
    const elements = [];
    let room = max;
    for (const element of matches) {
      const text = (element instanceof HTMLElement ? element.innerText : element.textContent).slice(0, max);
      const html = element.innerHTML.slice(0, max);
      elements.push({ text, html });
      room -= text.length + html.length + '{"text":"","html":""}'.length;
      if (room < 0) break;
    }
    return elements;
  });
}
