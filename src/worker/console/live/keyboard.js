// Keys, input methods and the clipboard, by way of a field that nobody sees.

import { h } from '../dom.js';
import { toast } from '../widgets.js';

const [ALT, CONTROL, META, SHIFT] = [1, 2, 4, 8];
const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
/** The field always holds this, or an on-screen keyboard would have nothing to delete and would not say so. */
const PADDING = ' ';
/** The key code of every key that an input method handles. */
const COMPOSING = 229;
const DOUBLE_PRESS_MS = 400;
const MAX_TYPED_AS_KEYS = 64;
const MAX_PASTED_CHARS = 50_000;

/**
 * The browser at the other end takes Control where a Mac takes Command.
 * @param {MouseEvent | KeyboardEvent} event
 */
export function modifiersOf(event) {
  const shift = event.shiftKey ? SHIFT : 0;
  if (event.getModifierState('AltGraph')) return shift;
  return (
    shift | (event.altKey ? ALT : 0) | (event.ctrlKey ? CONTROL : 0) | (event.metaKey ? (IS_APPLE ? CONTROL : META) : 0)
  );
}

/** @param {KeyboardEvent} event */
function keyOf(event) {
  const { key, code, keyCode } = event;
  const isCharacter = [...key].length === 1;
  // Option makes characters on a Mac.
  const modifiers = modifiersOf(event) & (IS_APPLE && isCharacter ? ~ALT : ~0);
  return { key, code, keyCode, modifiers };
}

/** @param {ReturnType<typeof keyOf>} key */
function clipboardCommand({ keyCode, key, modifiers }) {
  const letter = modifiers & (CONTROL | META) ? String.fromCharCode(keyCode) : '';
  if (letter === 'V' || (key === 'Insert' && modifiers === SHIFT)) return 'paste';
  if (letter === 'C' || (key === 'Insert' && modifiers === CONTROL)) return 'copy';
  return letter === 'X' || (key === 'Delete' && modifiers === SHIFT) ? 'cut' : undefined;
}

/** @param {(input: object) => unknown} give */
export function pageKeyboard(give) {
  const sink = h('input', {
    className: 'sink',
    value: PADDING,
    ariaLabel: 'Keyboard for the page. Press Escape twice to leave it.',
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: false,
  });
  sink.setAttribute('autocorrect', 'off');
  /** @type {Map<number, ReturnType<typeof keyOf>>} */
  const held = new Map();
  let isComposing = false;
  let escapedAt = -Infinity;

  function reset() {
    sink.value = PADDING;
    sink.setSelectionRange(PADDING.length, PADDING.length);
  }

  /** @param {{key: string, code?: string, keyCode?: number}} key */
  function stroke(key) {
    for (const down of [true, false]) give({ key: { code: '', keyCode: 0, modifiers: 0, ...key, down } });
  }

  function releaseAll() {
    for (const key of held.values()) give({ key: { ...key, modifiers: 0, down: false } });
    held.clear();
  }

  sink.onkeydown = (event) => {
    if (event.isComposing || event.keyCode === COMPOSING || ['Dead', 'Unidentified', undefined].includes(event.key))
      return;
    const key = keyOf(event);
    const command = clipboardCommand(key);
    // Only the paste event that follows can read this device's clipboard.
    if (command === 'paste') return;
    event.preventDefault();
    if (command) return void give({ copy: { cut: command === 'cut' } });
    if (event.key === 'Escape' && event.timeStamp - escapedAt < DOUBLE_PRESS_MS) return sink.blur();
    escapedAt = event.key === 'Escape' ? event.timeStamp : -Infinity;
    held.set(key.keyCode, key);
    give({ key: { ...key, down: true } });
  };
  sink.onkeyup = (event) => {
    if (held.delete(event.keyCode)) give({ key: { ...keyOf(event), down: false } });
    // A Mac tells of no key's release while Command is down.
    if (event.key === 'Meta') releaseAll();
  };
  sink.onblur = releaseAll;
  sink.onfocus = reset;
  sink.onpaste = (event) => {
    event.preventDefault();
    const paste = event.clipboardData?.getData('text/plain') ?? '';
    if (paste.length <= MAX_PASTED_CHARS) give({ paste });
    else toast(`That is too much to paste. The limit is ${MAX_PASTED_CHARS.toLocaleString()} characters.`);
  };
  sink.addEventListener('compositionstart', () => (isComposing = true));
  sink.addEventListener('compositionupdate', ({ data }) => give({ compose: data }));
  sink.addEventListener('compositionend', ({ data }) => {
    isComposing = false;
    give(data ? { insert: data } : { compose: '' });
    reset();
  });
  // On-screen keyboards, dictation and password managers change the field without naming a key.
  sink.oninput = () => {
    if (isComposing) return;
    const typed = Array.from(sink.value.slice(sink.value.startsWith(PADDING) ? PADDING.length : 0));
    if (sink.value === '') stroke({ key: 'Backspace', code: 'Backspace', keyCode: 8 });
    else if (typed.length > MAX_TYPED_AS_KEYS) give({ insert: typed.join('') });
    else for (const key of typed) stroke({ key });
    reset();
  };

  return {
    sink,
    isFocused: () => document.activeElement === sink,
    focus: () => sink.focus({ preventScroll: true }),

    /** Commits what is being composed, before a click moves the page's focus. */
    settle() {
      if (!isComposing) return;
      sink.blur();
      this.focus();
    },

    /**
     * Offers the keyboard that the page's field would. One for a password neither suggests nor learns.
     * @param {string | null} kind An `inputmode`, or `password`.
     */
    suit(kind) {
      const [type, inputMode] = kind === 'password' ? ['password', 'text'] : ['text', kind ?? 'text'];
      if (!isComposing && (sink.type !== type || sink.inputMode !== inputMode)) {
        Object.assign(sink, { type, inputMode });
        reset();
      }
    },
  };
}
