// A lease's browser, live: it joins the socket to the picture, the toolbar and the member's input.

import { fill, h, redraw } from '../dom.js';
import { setClock, sleep } from '../time.js';
import { iconButton, toast } from '../widgets.js';
import { pageKeyboard } from './keyboard.js';
import { followMouse, followTouch } from './pointer.js';
import { dialogPrompt, focusPrompt, pickerPrompt, placePrompt } from './prompts.js';
import { pageScreen } from './screen.js';
import { liveSocket } from './socket.js';
import { toolbar } from './toolbar.js';

const NARROW = matchMedia('(max-width: 760px)');
const MIN_FIT_PX = 200;
const FLUSH_MS = 5000;

/**
 * @param {import('../api.js').Api} api
 * @param {string} leaseId
 * @param {AbortSignal} signal
 * @param {(lease: import('../pages/control.js').Lease) => void} onLease
 */
export function liveView(api, leaseId, signal, onLease) {
  /** @type {import('./toolbar.js').Tab[]} */
  let tabs = [];
  /** Set while the member has control. @type {number | undefined} */
  let turn;
  let fits = NARROW.matches;
  let wasTouched = false;
  /** @type {PointerEvent | undefined} */
  let lastPress;
  /** @type {(value?: unknown) => void} */
  let flushed = () => {};
  const selected = () => tabs.find((tab) => tab.selected);

  /** @type {(wish: object, tab?: string) => boolean} */
  function order(wish, tab = selected()?.id) {
    if (turn === undefined || !tab) return false;
    socket.send({ order: { turn, tab, origin: selected()?.origin, ...wish } });
    return true;
  }
  /** @param {object} input */
  const give = (input) => order({ input });

  const screen = pageScreen();
  const keyboard = pageKeyboard(give);
  const [dialog, picker, veil] = [
    h('div', 'overlay'),
    h('div', 'overlay'),
    h('div', { className: 'veil', role: 'status' }),
  ];
  const frame = h('div', 'frame', screen.canvas, keyboard.sink, picker, dialog, veil);
  const keysButton = iconButton('keyboard', 'Keyboard', () =>
    keyboard.isFocused() ? keyboard.sink.blur() : keyboard.focus(),
  );
  keysButton.onmousedown = (event) => event.preventDefault();
  const fitButton = iconButton('fit', 'Fit the page to this screen', () => {
    fits = !fits;
    fit();
  });
  const expandButton = iconButton('expand', 'Fill the window', () => {
    expandButton.ariaPressed = `${element.classList.toggle('is-expanded')}`;
  });
  keysButton.classList.add('for-touch', 'for-control');
  fitButton.classList.add('for-control');
  expandButton.classList.add('for-wide');
  const bar = toolbar((command, tab) => order({ command }, tab), [keysButton, fitButton, expandButton]);
  const element = h('div', 'browser', bar.element, frame);

  function fit() {
    fitButton.ariaPressed = `${fits}`;
    element.classList.toggle('is-fitted', fits && turn !== undefined);
    const [width, height] = [Math.min(frame.clientWidth, 3840), Math.min(frame.clientHeight, 2160)];
    give({ fit: fits ? { width: Math.max(width, MIN_FIT_PX), height: Math.max(height, MIN_FIT_PX) } : null });
  }

  /** @param {string} [text] */
  const cover = (text) => redraw(veil, text ?? '', () => (text ? [h('p', {}, text)] : []));

  function resumeTyping() {
    if (turn !== undefined && !wasTouched && !NARROW.matches) keyboard.focus();
  }

  function draw() {
    const [inControl, tab] = [turn !== undefined, selected()];
    element.classList.toggle('is-mine', inControl);
    keyboard.sink.disabled = !inControl;
    bar.show(tabs, inControl);
    redraw(dialog, [tab?.id, tab?.dialog, inControl], () => {
      if (!tab?.dialog) return [];
      /** @param {object} answer */
      function reply(answer) {
        order({ command: { answer } }, tab?.id);
        resumeTyping();
      }
      if (inControl) queueMicrotask(() => focusPrompt(dialog));
      return [dialogPrompt(tab.dialog, inControl ? reply : undefined)];
    });
  }

  /** @param {string} [value] */
  function picked(value) {
    if (value !== undefined) give({ pick: value });
    fill(picker);
    resumeTyping();
  }

  /** @type {Record<string, (body: any) => unknown>} */
  const HEARD = {
    lease(lease) {
      setClock(lease.now);
      if (lease.state !== 'ready') cover(lease.state === 'opening' ? 'The browser is starting…' : 'Reconnecting…');
      onLease(lease);
    },
    tabs(next) {
      const before = selected();
      tabs = next;
      if (before?.id !== selected()?.id || before?.origin !== selected()?.origin) screen.clear();
      if (before?.id !== selected()?.id || before?.url !== selected()?.url) fill(picker);
      cover(selected()?.crashed ? 'This page crashed. Reload it, or close its tab.' : undefined);
      draw();
      if (fits) fit();
    },
    picture: screen.paint,
    focus({ field, picker: offered, copied }) {
      keyboard.suit(field);
      if (wasTouched && field) keyboard.focus();
      else if (wasTouched) keyboard.sink.blur();
      if (copied)
        navigator.clipboard?.writeText(copied).catch(() => toast('This browser did not let the console copy.'));
      if (!offered) return;
      const prompt = pickerPrompt(offered, picked);
      fill(picker, prompt);
      if (lastPress) placePrompt(prompt, lastPress);
      focusPrompt(picker);
    },
    notice: toast,
    flushed: () => flushed(),
  };

  const socket = liveSocket(api, leaseId, signal, {
    hear: (message) => Promise.all(Object.entries(message).map(([kind, body]) => HEARD[kind]?.(body))),
    lost: (why) => cover(why ?? 'Reconnecting…'),
  });

  /** @param {'mouse' | 'touch'} how */
  function pressing(how) {
    if (turn === undefined) return api.session.isAdmin || toast('You are watching. Take over to use the page.');
    wasTouched = how === 'touch';
    keyboard.settle();
    if (!wasTouched) keyboard.focus();
  }
  followMouse(screen, { give, pressing });
  followTouch(screen, { give, pressing });
  screen.canvas.addEventListener('pointerdown', (event) => (lastPress = event));
  picker.onclick = ({ target }) => void (target === picker && picked());
  const resizing = new ResizeObserver(() => fits && fit());
  resizing.observe(frame);
  signal.addEventListener('abort', () => resizing.disconnect());
  cover('Connecting…');
  draw();

  return {
    element,
    isConnected: socket.isOpen,

    /** @param {number | undefined} next */
    setTurn(next) {
      if (next === turn) return;
      turn = next;
      fill(picker);
      draw();
      fit();
      resumeTyping();
    },

    /** Waits for the input so far to reach the page. */
    flush: () => Promise.race([sleep(FLUSH_MS), new Promise((resolve) => ((flushed = resolve), give({ flush: {} })))]),
  };
}
