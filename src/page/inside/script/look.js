// One pass over the rendered tree, which lists its text, its structure and all that can be acted on.

import {
  attribute,
  boxOf,
  focusedElement,
  isFrame,
  isRaisedNumber,
  isSealed,
  lineage,
  plain,
  squeeze,
  tagOf,
} from './dom.js';
import { Layout } from './layout.js';
import { nameOf } from './names.js';
import { inReadingOrder } from './order.js';
import { covers, isActionable, isHeading, isNamedControl, Pieces, wordsOf } from './pieces.js';
import { numberOf } from './refs.js';
import {
  CELL_ROLES,
  controlRole,
  isEditor,
  isFileInput,
  isNativeToggle,
  isTextual,
  NAMED_BY_CONTENT,
  setOf,
  statedRole,
} from './roles.js';
import { signOf } from './signs.js';
import { describeControl, shorten } from './things.js';
import { dropZones, hasSuspects, listening, suspectHost } from './unseen.js';
import { ABSENT, FADED, isBacking, isScroller, isVisible, showsText, veilAbove, veilOf } from './visibility.js';

export const MAX_DEPTH = 600;
const MAX_CLICKABLE_NAME = 200;
const MAX_CLICKABLE_GIST = 40;
const MAX_EDITOR_VALUE = 2000;
const NEAR_ROOM = 50_000;
const LANDMARKS = setOf('dialog alertdialog alert menu');
const COLLECTIONS = setOf('ul ol table tbody');
const INDENTED = /^[ \t]/;
const MEDIA = setOf('canvas video audio');

/**
 * An element on the way down, with what its children inherit.
 * @typedef {object} Place
 * @property {Element} element
 * @property {CSSStyleDeclaration} style
 * @property {string} tag
 * @property {string | undefined} stated Its `role` attribute.
 * @property {number} veil
 * @property {number} depth
 * @property {boolean} pointer Whether the cursor is a hand.
 * @property {boolean} inControl
 * @property {boolean} delegates Whether a list or table listens on behalf of its items.
 */

/** @typedef {Pick<Place, 'veil' | 'depth' | 'pointer' | 'inControl' | 'delegates'>} Inherited */

class Walk {
  /** @type {Map<Element, import('./things.js').Thing>} */
  described = new Map();
  /** @type {Set<Element>} */
  listed = new Set();
  tooDeep = false;

  /** @param {number} room */
  constructor(room) {
    this.out = new Pieces(room);
    this.layout = new Layout(this.out);
  }

  /** @type {(element: Element, parent: Inherited) => void} */
  visit(element, parent) {
    if (parent.depth > MAX_DEPTH) this.tooDeep = true;
    if (parent.depth > MAX_DEPTH || this.out.isFull) return;
    const style = getComputedStyle(element);
    const { display } = style;
    const veil = veilOf(element, style, display, parent.veil);
    if (veil === ABSENT) return;
    const tag = tagOf(element);
    if (tag === 'br') return this.out.breakLine();
    const { inControl, depth } = parent;
    /** @type {Place} */
    const place = {
      element,
      style,
      tag,
      stated: statedRole(element),
      veil,
      depth: depth + 1,
      pointer: inControl || style.cursor === 'pointer',
      inControl,
      delegates: COLLECTIONS.has(tag) && (parent.delegates || listening.has(element)),
    };
    if (tag === 'sup' && !inControl && showsText(element, style, veil) && isRaisedNumber(element)) this.out.write('^');
    if (display === 'inline' || display === 'contents') return this.content(place, parent, false);
    const isCell = display === 'table-cell' || CELL_ROLES.has(place.stated ?? '');
    if (isCell && this.out.inRow) this.layout.cell(element);
    else this.layout.edge(display);
    this.layout.structure(place, display, () => this.content(place, parent, true));
    this.layout.edge(display);
  }

  /** @type {(place: Place, parent: Inherited, isBox: boolean) => void} */
  content(place, parent, isBox) {
    const { element, style, tag, stated, veil } = place;
    const role = controlRole(element);
    // In an editor it cannot be followed, and is a part of the value.
    if (role === 'link' && element instanceof HTMLElement && element.isContentEditable)
      return this.children({ ...place, inControl: true });
    // A field is often made tiny or moved away, behind a styled stand-in.
    const reachable = (role && isTextual(element) ? parent.veil : veil) <= FADED;
    if (role) {
      const isOffered = reachable && style.visibility === 'visible' && !(veil !== 0 && isBacking(element));
      return isOffered ? this.control(place, role) : this.bare(place);
    }
    if (tag === 'label' && element instanceof HTMLLabelElement && element.control)
      return this.label(place, element.control);
    if (isFrame(element)) {
      if (veil === 0 && style.visibility === 'visible' && hasArea(element)) {
        this.out.add({ frame: { role: 'iframe', name: labelOf(element), n: numberOf(element) } });
      }
      return;
    }
    if (!reachable) return this.children(place);
    if (tag === 'dialog' || LANDMARKS.has(stated ?? '')) {
      const landmark = { role: stated && LANDMARKS.has(stated) ? stated : 'dialog', name: labelOf(element) };
      const start = this.out.mark();
      this.out.add({ thing: landmark });
      this.children(place);
      this.layout.dropIfEmpty(start);
    } else if (MEDIA.has(tag) || (isBox && !place.inControl && isScroller(element, style))) {
      if (veil === 0 && style.visibility === 'visible' && hasArea(element)) {
        const thing = { role: MEDIA.has(tag) ? tag : 'scrollable', name: labelOf(element), n: numberOf(element) };
        this.out.add({ thing });
      }
      if (!MEDIA.has(tag)) this.children(place);
    } else if (!place.inControl && invitesPointer(place, parent)) {
      this.clickable(place, place.pointer && !parent.pointer);
    } else {
      this.children(place);
    }
    const sign = veil === 0 && signOf(element, stated ?? tag);
    if (sign && style.visibility === 'visible' && hasArea(element)) this.out.add({ thing: sign });
  }

  /**
   * A control that is out of sight may still hold something that is not.
   * @param {Place} place
   */
  bare(place) {
    if (!isNativeField(place.element)) this.children(place);
  }

  /** @param {Place} place */
  children(place) {
    const { element, style, tag, stated, veil } = place;
    if (tag === 'img' || tag === 'svg' || stated === 'img') this.picture(place);
    const children = inReadingOrder(element);
    let isEmpty = true;
    /** Each is asked of the style at most once. @type {boolean | undefined} */
    let shown;
    /** @type {string | undefined} */
    let spacing;
    for (const child of children) {
      if (child instanceof Text) {
        const { data } = child;
        const isBlank = !/\S/.test(data);
        isEmpty &&= isBlank;
        if (!isBlank && !(shown ??= showsText(element, style, veil))) continue;
        const hasShape = !this.out.inRow && (data.includes('\n') || INDENTED.test(data));
        if (hasShape && (spacing ??= style.whiteSpaceCollapse) !== 'collapse')
          this.layout.preformatted(data, spacing !== 'preserve-breaks');
        else this.out.write(isBlank ? ' ' : data);
      } else if (child instanceof Element) {
        isEmpty = false;
        this.visit(child, place);
      }
    }
    suspectHost(element, isEmpty);
  }

  /** @param {Place} place */
  picture({ element, style, veil }) {
    if (veil !== 0 || style.visibility !== 'visible') return;
    const name = labelOf(element);
    if (name) this.out.add({ thing: { role: 'img', name } });
    if (!(element instanceof HTMLImageElement && element.useMap)) return;
    const map = document.querySelector(`map[name="${CSS.escape(element.useMap.slice(1))}"]`);
    for (const area of map?.querySelectorAll('area[href]') ?? []) this.list(area, 'link');
  }

  /** @type {(element: Element, role: string) => import('./things.js').Thing} */
  describe(element, role) {
    const thing = this.described.get(element) ?? describeControl(element, role);
    this.described.set(element, thing);
    return thing;
  }

  /** @type {(element: Element, role: string) => void} */
  list(element, role) {
    if (this.listed.has(element)) return;
    this.listed.add(element);
    const thing = this.describe(element, role);
    this.out.add({ thing });
  }

  /**
   * Walks an element's children, and takes back what they gave.
   * @param {Place} place
   */
  inner(place) {
    const start = this.out.mark();
    // Keeps a leading space from being dropped as the start of a line.
    this.out.add('cell');
    this.children(place);
    return this.out.takeFrom(start).slice(1);
  }

  /** @type {(place: Place, role: string) => void} */
  control(place, role) {
    const { element, style } = place;
    if (isNativeField(element)) return this.list(element, role);
    const thing = this.describe(element, role);
    if (role === 'link' && refusesPointer(element, style))
      thing.state = [...new Set([...(thing.state ?? []), 'disabled'])];
    const isLeaf = NAMED_BY_CONTENT.has(role);
    const inner = this.inner({ ...place, inControl: isLeaf && role !== 'treeitem' });
    const words = wordsOf(inner);
    if (!thing.name && inner.length === 0 && !hasArea(element)) return;
    // A value has no place for a link's words. Left as running text, they are read, and masked, in their order.
    const isRunningText = (role !== 'combobox' || isEditor(element)) && inner.some(isNamedControl);
    const isValue =
      !isLeaf && !isRunningText && role !== 'listbox' && thing.value === undefined && words.length <= MAX_EDITOR_VALUE;
    if (isValue && words) thing.value = words;
    const said = isValue || covers(thing.name, words);
    const heading = said && inner.find(isHeading);
    if (heading) this.out.add(heading);
    this.list(element, role);
    this.out.putBack(said ? inner.filter(isActionable) : inner);
    if (said && inner.includes('break')) this.out.endLine();
  }

  /**
   * A label's words are left to its control's name. It also stands in for a control that is out of sight.
   * @type {(place: Place, control: HTMLElement) => void}
   */
  label(place, control) {
    const role = controlRole(control);
    const standsIn = (isNativeToggle(control) || isFileInput(control)) && place.veil === 0;
    if (!role || place.style.visibility !== 'visible') return this.children(place);
    if (standsIn && !isVisible(control) && hasArea(place.element)) this.list(control, role);
    const inner = this.inner({ ...place, inControl: true });
    const isListed = this.listed.has(control) || (place.depth > 1 && isVisible(control));
    const said = isListed && covers(this.describe(control, role).name, wordsOf(inner));
    this.out.putBack(said ? inner.filter(isActionable) : inner);
  }

  /** @type {(place: Place, showsHand: boolean) => void} */
  clickable(place, showsHand) {
    const { element, style } = place;
    const inner = this.inner(place);
    const words = squeeze(wordsOf(inner));
    const state = [
      ...(attribute(element, 'draggable') === 'true' ? ['draggable'] : []),
      ...(dropZones.has(element) ? ['droppable'] : []),
    ];
    const isShort = words.length <= MAX_CLICKABLE_NAME;
    const holdsControls = inner.some(isActionable);
    // Much that listens only passes on the clicks of what it holds.
    const isWrapper = holdsControls && state.length === 0 && !(words && (showsHand || isShort));
    const isUnseen =
      style.visibility !== 'visible' || (!words && !hasArea(element)) || (place.veil !== 0 && !showsHand);
    if (isWrapper || isUnseen) return this.out.putBack(inner);
    const label = labelOf(element);
    const whole = isShort && !holdsControls && !inner.includes('cell') && (!label || covers(label, words));
    const name = label || (whole ? words : shorten(words, MAX_CLICKABLE_GIST));
    const thing = { role: 'clickable', name, n: numberOf(element), state };
    this.out.add({ thing });
    if (!whole) this.out.putBack(inner);
  }
}

/** @type {(element: Element) => boolean} */
const isNativeField = (element) => isTextual(element) || element instanceof HTMLSelectElement;

/**
 * A link has no `disabled` of its own. Under a modal dialog, a whole page may refuse the pointer.
 * @type {(link: Element, style: CSSStyleDeclaration) => boolean}
 */
const refusesPointer = (link, style) =>
  style.pointerEvents === 'none' &&
  getComputedStyle(link.parentElement ?? link).pointerEvents !== 'none' &&
  [...link.children].every((child) => getComputedStyle(child).pointerEvents === 'none');

/** @type {(element: Element) => string} */
const labelOf = (element) => shorten(nameOf(element, ''), MAX_CLICKABLE_NAME * 2);

/** @param {Element} element */
function hasArea(element) {
  const { width, height } = boxOf(element);
  return width > 1 && height > 1;
}

/** @type {(place: Place, parent: Inherited) => boolean} */
function invitesPointer({ element, tag, pointer, delegates }, parent) {
  if (tag === 'html' || tag === 'body') return false;
  if (delegates) return dropZones.has(element);
  if ((pointer && !parent.pointer) || listening.has(element)) return true;
  if (parent.delegates && (tag === 'li' || tag === 'tr')) return true;
  return attribute(element, 'draggable') === 'true' || attribute(element, 'tabindex') === '0';
}

/**
 * @param {Element | null} root The whole document, if null.
 * @param {number} room
 */
export function look(root, room) {
  const walk = new Walk(room);
  const element = root ?? document.documentElement;
  const veil = element ? veilAbove(element) : ABSENT;
  if (veil !== ABSENT && !lineage(element).slice(1).some(isSealed))
    walk.visit(element, { veil, depth: 0, pointer: false, inControl: false, delegates: false });
  const focused = focusedElement();
  return {
    title: shorten(document.title, MAX_CLICKABLE_NAME),
    url: shorten(document.URL, MAX_EDITOR_VALUE),
    pieces: walk.out.takeFrom(0),
    focus: focused && walk.listed.has(focused) ? numberOf(focused) : undefined,
    cut: walk.out.isFull || walk.tooDeep,
    weight: walk.out.weight,
    hasSuspects: hasSuspects(),
  };
}

/**
 * A look at the first drawn element with these words in its own text, which is far quicker than one at the whole page.
 * @param {string} words
 */
export function lookNear(words) {
  const pattern = new RegExp(words.split(' ').map(RegExp.escape).join('\\s+'), 'i');
  const texts = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode());) {
    const parent = pattern.test(text.nodeValue ?? '') && text.parentElement;
    if (!parent || !plain(parent).checkVisibility({ visibilityProperty: true })) continue;
    // A closed shadow root around it could hide it.
    for (const each of lineage(parent)) suspectHost(each, false);
    return look(parent, NEAR_ROOM);
  }
  return null;
}
