// What the page is doing because of an action. The probe in the page's own world knows its timers and requests.

import { isPassing } from './aim.js';
import { copy, noteCopied, takeCopied } from './clipboard.js';
import { adoptRoot, elementAt, isFrame, lineage, plain } from './dom.js';
import { disarmGuard } from './guard.js';
import { listenForSecrets, protect } from './secrets.js';
import { isScroller } from './visibility.js';

/** Animations of these change what a look finds. */
const REVEALING = /opacity|visibility|display|height|width|transform|translate|scale|left|right|top|bottom|grid/i;
const MAX_ANIMATION_MS = 1000;

let probed = '';
let watchedAt = Infinity;
let scrolls = 0;
/** @type {EventTarget | null} */
let lastScrolled = null;

/** `performance` is an event target that both worlds share, and that `document.open` leaves alone. */
export function listenToProbe() {
  /** @type {(type: string, hear: (detail: string) => void) => void} */
  const on = (type, hear) =>
    performance.addEventListener(type, (event) => {
      if (event instanceof CustomEvent && typeof event.detail === 'string') hear(event.detail);
    });
  on('oyster-answer', (detail) => (probed = detail));
  on('oyster-write', noteCopied);
  on('oyster-copy', (detail) => copy(detail === 'cut' ? 'cut' : 'copy'));
  performance.addEventListener('oyster-root', (event) => event instanceof FocusEvent && adoptRoot(event.relatedTarget));
  performance.dispatchEvent(new Event('oyster-roots'));
}

/** @param {Event} event */
function noteScroll(event) {
  scrolls++;
  lastScrolled = event.target;
}

/** What the page starts from now on is the action's doing. */
export function watch() {
  disarmGuard();
  protect(false);
  listenForSecrets();
  watchedAt = performance.now();
  lastScrolled = null;
  addEventListener('scroll', noteScroll, { capture: true, passive: true });
  performance.dispatchEvent(new Event('oyster-watch'));
}

/** @param {Animation} animation */
function isOurs(animation) {
  const { startTime, effect } = animation;
  // An animation's clock stands still between frames, so it may seem to have begun a little early.
  if (watchedAt === Infinity || (startTime !== null && Number(startTime) < watchedAt - 20)) return false;
  // Ripples, underlines and floating labels bring nothing new.
  const target = effect instanceof KeyframeEffect && !effect.pseudoElement && effect.target;
  if (!target || target instanceof HTMLLabelElement || !plain(target).textContent.trim()) return false;
  return Number(effect?.getComputedTiming().endTime) <= MAX_ANIMATION_MS && isPassing(animation, REVEALING);
}

export function pulse() {
  probed = '';
  performance.dispatchEvent(new Event('oyster-ask'));
  const [pending = 0, later = 0] = probed.split(' ').map(Number);
  return {
    working: pending > 0,
    animating: document.getAnimations().some(isOurs),
    later: later > 0,
    copied: takeCopied(),
  };
}

/** Ends when nothing has scrolled for two frames, and tells where the last thing to scroll now stands. */
export async function comeToRest() {
  for (let frames = 0, still = 0; still < 2 && frames < 60; frames++) {
    const before = scrolls;
    await new Promise(requestAnimationFrame);
    still = scrolls === before ? still + 1 : 0;
  }
  const scroller = lastScrolled === document ? document.scrollingElement : lastScrolled;
  if (!(scroller instanceof Element)) return null;
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = scroller;
  return { x: scrollLeft, y: scrollTop, maxX: scrollWidth - clientWidth, maxY: scrollHeight - clientHeight };
}

/** Where a wheel scrolls the page itself, or its main pane if the page does not scroll. */
export function wheelPoint() {
  const middle = { x: innerWidth / 2, y: innerHeight / 2 };
  const page = document.scrollingElement;
  if (!page || page.scrollHeight <= page.clientHeight) return middle;
  /** @type {(element: Element) => boolean} */
  const takesWheel = (element) => isFrame(element) || isScroller(element, getComputedStyle(element));
  const path = lineage(elementAt(middle.x, middle.y));
  const inOverlay = path.some((element) => getComputedStyle(element).position === 'fixed');
  return path.some(takesWheel) && !inOverlay ? { x: 1, y: middle.y } : middle;
}
