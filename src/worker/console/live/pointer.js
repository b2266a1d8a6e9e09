// A mouse or a finger on the picture. A tap clicks, a swipe scrolls, and a long press drags.

import { modifiersOf } from './keyboard.js';

const BUTTONS = ['left', undefined, 'right'];
const HELD = ['none', 'left', 'right', 'left'];
/** Pixels to a wheel's unit, by `deltaMode`. */
const WHEEL_UNITS = [1, 40, 600];
const SLOP_PX = 8;
const LONG_PRESS_MS = 450;

/**
 * @typedef {object} Hooks
 * @property {(input: object) => boolean} give Tells whether the member has control.
 * @property {(how: 'mouse' | 'touch') => void} pressing Called before each click.
 */

/** @type {(screen: import('./screen.js').Screen, hooks: Hooks) => void} */
export function followMouse({ canvas, pointOf }, { give, pressing }) {
  /** @type {(phase: string, event: MouseEvent) => boolean} */
  function mouse(phase, event) {
    const button = phase === 'move' ? HELD[event.buttons % 4] : BUTTONS[event.button];
    const clicks = Math.min(event.detail, 3);
    return !!button && give({ mouse: { phase, ...pointOf(event), button, clicks, modifiers: modifiersOf(event) } });
  }
  canvas.onpointerdown = ({ pointerId }) => canvas.setPointerCapture(pointerId);
  canvas.onmousedown = (event) => {
    event.preventDefault();
    pressing('mouse');
    mouse('down', event);
  };
  canvas.onmousemove = (event) => void mouse('move', event);
  canvas.onmouseup = (event) => void mouse('up', event);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onwheel = (event) => {
    // With Control it is a pinch, which zooms the console.
    if (event.ctrlKey) return;
    const unit = WHEEL_UNITS[event.deltaMode];
    const deltas = { deltaX: event.deltaX * unit, deltaY: event.deltaY * unit };
    if (give({ wheel: { ...pointOf(event), ...deltas, modifiers: modifiersOf(event) } })) event.preventDefault();
  };
}

/** @type {(screen: import('./screen.js').Screen, hooks: Hooks) => void} */
export function followTouch({ canvas, pointOf }, { give, pressing }) {
  /** @type {{mode: 'tap' | 'scroll' | 'drag', first: Touch, last: Touch, timer: number} | undefined} */
  let gesture;

  /** @type {(phase: string, touch: Touch, button?: string) => boolean} */
  const mouse = (phase, touch, button = 'left') =>
    give({ mouse: { phase, ...pointOf(touch), button, clicks: 1, modifiers: 0 } });

  /** @param {Touch} touch */
  function press(touch) {
    pressing('touch');
    mouse('move', touch, 'none');
    mouse('down', touch);
  }

  function end() {
    clearTimeout(gesture?.timer);
    if (gesture?.mode === 'drag') mouse('up', gesture.last);
    gesture = undefined;
  }

  /** @param {TouchEvent} event */
  function start({ touches }) {
    end();
    if (touches.length > 1) return;
    const timer = setTimeout(() => {
      if (gesture?.mode !== 'tap') return;
      gesture.mode = 'drag';
      press(gesture.first);
    }, LONG_PRESS_MS);
    gesture = { mode: 'tap', first: touches[0], last: touches[0], timer };
  }

  /** @param {TouchEvent} event */
  function move(event) {
    if (!gesture) return;
    const [touch] = event.touches;
    const { first, last } = gesture;
    if (gesture.mode === 'tap') {
      if (Math.hypot(touch.clientX - first.clientX, touch.clientY - first.clientY) < SLOP_PX) return;
      gesture.mode = 'scroll';
    }
    gesture.last = touch;
    const [from, to] = [pointOf(last), pointOf(touch)];
    const wheel = { ...pointOf(first), deltaX: from.x - to.x, deltaY: from.y - to.y, modifiers: 0 };
    const isTaken = gesture.mode === 'drag' ? mouse('move', touch) : give({ wheel });
    if (isTaken && event.cancelable) event.preventDefault();
  }

  /** @param {TouchEvent} event */
  function lift(event) {
    if (gesture?.mode === 'tap') {
      press(gesture.first);
      mouse('up', gesture.first);
    }
    // The browser would follow with mouse events of its own.
    if (event.cancelable) event.preventDefault();
    end();
  }

  canvas.addEventListener('touchstart', start, { passive: true });
  canvas.addEventListener('touchmove', move, { passive: false });
  canvas.addEventListener('touchend', lift);
  canvas.addEventListener('touchcancel', end);
}
