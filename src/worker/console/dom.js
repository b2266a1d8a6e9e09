// Making elements. A string only ever becomes a text node, so nothing from a page or an agent can be markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
const present = (children) => children.filter((child) => typeof child === 'string' || child instanceof Node);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties A string is the class.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...present(children));
  return element;
}

/** @type {(parent: Element, ...children: Child[]) => void} */
export const fill = (parent, ...children) => parent.replaceChildren(...present(children));

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills `parent` only if `data` has changed, so that a refresh takes away no focus, selection or click.
 * @type {(parent: Element, data: unknown, draw: () => Child[]) => void}
 */
export function redraw(parent, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(parent) !== key) fill(parent, ...draw());
  drawn.set(parent, key);
}
