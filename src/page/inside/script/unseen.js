// What a script cannot find out for itself, and is told through the debugger: listeners and closed shadow roots.

import { adoptRoot, boxOf, plain, shadowOf, tagOf } from './dom.js';
import { controlRole, setOf } from './roles.js';

const MAX_SUSPECTS = 1000;
const POSSIBLE_HOSTS = setOf('article aside blockquote div footer header main nav p section span');

/** @type {WeakSet<Element>} */
export const listening = new WeakSet();
/** @type {WeakSet<Element>} */
export const dropZones = new WeakSet();
/** @type {WeakSet<Element>} */
const cleared = new WeakSet();
/** @type {Set<Element>} */
const suspects = new Set();

/**
 * Takes note of closed shadow roots, and of elements with listeners. Tells whether a look would now differ.
 * @param {boolean[]} takesDrops
 * @param {Node[]} nodes
 */
export function learn(takesDrops, ...nodes) {
  let differs = false;
  for (const [index, node] of nodes.entries()) {
    adoptRoot(node);
    differs ||= node instanceof ShadowRoot;
    if (!(node instanceof Element) || plain(node).ownerDocument !== document) continue;
    listening.add(node);
    if (takesDrops[index]) dropZones.add(node);
    differs ||= !controlRole(node);
  }
  return differs;
}

/**
 * The probe hands over the closed roots that scripts make, but not those that the parser makes. Their hosts are
 * custom elements, or take up room with nothing in them.
 * @param {Element} element
 * @param {boolean} isEmpty
 */
export function suspectHost(element, isEmpty) {
  const tag = tagOf(element);
  const custom = tag.includes('-');
  if (!custom && !(isEmpty && POSSIBLE_HOSTS.has(tag))) return;
  if (cleared.has(element) || suspects.size >= MAX_SUSPECTS || shadowOf(element)) return;
  if (custom || boxOf(element).height > 0) suspects.add(element);
}

export const hasSuspects = () => suspects.size > 0;

export function takeSuspects() {
  const taken = [...suspects];
  for (const element of taken) cleared.add(element);
  suspects.clear();
  return taken;
}
