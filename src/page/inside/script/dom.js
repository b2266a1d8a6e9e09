// The page's tree as it is rendered: through shadow roots and slots, and safe from DOM clobbering.

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

// These are on the path of every node, where looking up a global costs as much as the work itself.
const { getPrototypeOf } = Object;
const { isPrototypeOf } = Object.prototype;
const NODE = Node.prototype;
const FORM = HTMLFormElement.prototype;
/** @type {<T extends Node, K extends keyof T>(prototype: T, name: K) => (this: T) => T[K]} */
const getterOf = (prototype, name) => /** @type {any} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get);
const firstChild = getterOf(NODE, 'firstChild');
const nextSibling = getterOf(NODE, 'nextSibling');
const openRoot = getterOf(Element.prototype, 'shadowRoot');
const localName = getterOf(Element.prototype, 'localName');
const { getAttribute } = Element.prototype;

/** @type {ProxyHandler<Node>} */
const UNCLOBBERED = {
  get(form, key) {
    const value = Reflect.get(FORM, key, form);
    return typeof value === 'function' ? value.bind(form) : value;
  },
};

/**
 * A node whose members are the DOM's own. Even in an isolated world, a form's fields hide its members by name.
 * @template {Node} T
 * @param {T} node
 * @returns {T}
 */
export function plain(node) {
  return getPrototypeOf(node) === FORM ? /** @type {any} */ (new Proxy(node, UNCLOBBERED)) : node;
}

/** @type {(element: Element) => string} */
export const tagOf = (element) => localName.call(element);

/** @type {(element: Element, name: string) => string | null} */
export const attribute = (element, name) => getAttribute.call(element, name);

/** @type {(element: Element) => DOMRect} */
export const boxOf = (element) => plain(element).getBoundingClientRect();

/**
 * The pattern passes over a single space, which is most of them.
 * @type {(text: string) => string}
 */
export const singleSpaced = (text) => text.replace(/\s{2,}|[^\S ]/g, ' ');

/** @type {(text: string) => string} */
export const squeeze = (text) => singleSpaced(text).trim();

/** Marks a field that has received a secret. It is in the DOM so that the script of a later connection finds it. */
const SEAL = 'data-oyster-masked';

/** @type {WeakSet<Element>} */
const sealed = new WeakSet();

/** @param {Element} field */
export function seal(field) {
  sealed.add(field);
  plain(field).setAttribute(SEAL, '');
}

/** @type {(element: Element) => boolean} */
export const isSealed = (element) => sealed.has(element) || attribute(element, SEAL) !== null;

/**
 * A node keeps the prototypes of the frame that first met it, as when the debugger tells one frame of another's nodes.
 * @template {Node} T
 * @param {T} node
 */
function ours(node) {
  if (isPrototypeOf.call(NODE, node)) return node;
  return Object.setPrototypeOf(node, Reflect.get(globalThis, getPrototypeOf(node).constructor.name).prototype);
}

/** @param {unknown} root */
export function adoptRoot(root) {
  if (root instanceof ShadowRoot) closedRoots.set(root.host, root);
}

/** @type {(element: Element) => ShadowRoot | undefined} */
export const shadowOf = (element) => openRoot.call(element) ?? closedRoots.get(element);

/** @type {(node: Node) => Document | ShadowRoot} */
export const rootOf = (node) => /** @type {Document | ShadowRoot} */ (plain(node).getRootNode());

/**
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  const tag = tagOf(element);
  if (tag === 'slot' && element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned.map(ours);
  } else if (tag === 'details' && element instanceof HTMLDetailsElement && !element.open) {
    return [...element.querySelectorAll(':scope > summary')].slice(0, 1).map(ours);
  } else if (isSealed(element)) {
    return [];
  }
  const children = [];
  const first = firstChild.call(shadowOf(element) ?? element);
  for (let child = first; child; child = nextSibling.call(child)) children.push(ours(child));
  return children;
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
function parentOf(element) {
  const parent = plain(element).parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll('slot') ?? [];
  return [...slots].find((slot) => slot.assignedElements().includes(element)) ?? parent;
}

/**
 * Like `textContent`, through shadow roots and slots.
 * @type {(node: Node) => string}
 */
export const textOf = (node) =>
  node instanceof Element ? childrenOf(node).map(textOf).join('') : node instanceof Text ? node.data : '';

/**
 * The element, then its ancestors.
 * @param {Element | null} element
 */
export function lineage(element) {
  const elements = [];
  for (let each = element; each; each = parentOf(each)) elements.push(each);
  return elements;
}

/**
 * Every match under `root`, in its shadow roots too.
 * @param {Document | ShadowRoot | Element} root
 * @param {string} selector
 * @returns {Element[]}
 */
export function queryAll(root, selector) {
  const shadows = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let host = root instanceof Element ? root : walker.nextNode(); host; host = walker.nextNode()) {
    const shadow = shadowOf(/** @type {Element} */ (host));
    if (shadow) shadows.push(shadow);
  }
  const inner = shadows.flatMap((shadow) => queryAll(shadow, selector));
  return [...plain(root).querySelectorAll(selector), ...inner].map(ours);
}

/**
 * What a pointer would hit.
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let root; hit && (root = shadowOf(hit));) {
    // Slotted text counts as its host, so what lies under it in the shadow root is the real hit.
    const inner = root.elementsFromPoint(x, y).find((element) => rootOf(element) === root);
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

export function focusedElement() {
  let focused = document.activeElement;
  for (let inner; focused && (inner = shadowOf(focused)?.activeElement);) focused = inner;
  return focused;
}

/** @type {(element: Element) => boolean} */
export function isFrame(element) {
  const tag = tagOf(element);
  if (tag === 'object') return element instanceof HTMLObjectElement && element.contentWindow !== null;
  return tag === 'iframe' || tag === 'frame' || tag === 'embed';
}

/**
 * A raised digit would otherwise join the number before it: 10³ is not 103.
 * @param {Element} element
 */
export const isRaisedNumber = (element) => tagOf(element) === 'sup' && /^\s*[-−]?\d/.test(plain(element).textContent);
