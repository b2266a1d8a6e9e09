// What the driver can call. This world shares the page's DOM and none of its JavaScript.
// Listen only on the window, never on a node: `page_handle` in unseen.rs says why.

import { comeToRest, listenToProbe, pulse, watch, wheelPoint } from './activity.js';
import { aim, aimThrough, bringIntoView, frameOrigin, nextFrames, scrolledBy, staysStill } from './aim.js';
import { offerPaste, playChord, takeCopied } from './clipboard.js';
import { cover, coverFrames, drawCovers, texts, uncover } from './cover.js';
import { endDelivery, letPageAnswer, untilHandled } from './delivery.js';
import { elementAt, focusedElement, isFrame } from './dom.js';
import { choose, commit, copyOf, fieldFor, focusOn, listing, readField, setFormatted } from './fields.js';
import { insertSecret, sealChanged, sealNextBox, wipeChanged } from './entering.js';
import { deliverFiles, receiverFor, stageBytes, stageFiles } from './files.js';
import { armGuard, disarmGuard, listenFirst, noteLanded } from './guard.js';
import { inspect, visibleHtml } from './html.js';
import { look, lookNear } from './look.js';
import { forgetLabels } from './names.js';
import { PERSON } from './person.js';
import { elementOf, Hindrance, numberOf } from './refs.js';
import { controlRole, observeTypes } from './roles.js';
import { listenForSecrets, protect, sealFocused, surroundings } from './secrets.js';
import { aliasOnlyMatch, query } from './selectors.js';
import { learn, takeSuspects } from './unseen.js';

/** @type {(call: (element: Element, ...rest: any[]) => unknown) => (n: number, ...rest: any[]) => unknown} */
const byNumber =
  (call) =>
  (n, ...rest) =>
    call(elementOf(n), ...rest);

/** @type {typeof byNumber} */
const forInput = (call) =>
  byNumber((...args) => {
    watch();
    return call(...args);
  });

const focusForKeys = forInput((element, selection) => {
  const field = element === document.body || controlRole(element) ? element : fieldFor(element);
  const needsKey = focusOn(field, selection);
  armGuard(field, 'keys');
  return needsKey;
});

const aimAt = forInput((element, purpose, reveal) => {
  const aimed = aim(element, purpose === 'press', reveal);
  if (purpose === 'press') armGuard(element, 'pointer');
  return aimed;
});

/** @type {Record<string, (...args: any[]) => unknown>} */
const QUESTIONS = {
  look: (n, room) => look(n ? elementOf(n) : null, room),
  lookNear,
  html: (n, room, enough) => visibleHtml(n ? elementOf(n) : null, room, enough ?? Infinity),
  inspect: byNumber(inspect),
  query,
  aliasOnlyMatch,

  aim: aimAt,
  aimThrough: forInput((frame, point, purpose) => {
    const outer = aimThrough(frame, point);
    if (purpose === 'press') armGuard(null, 'pointer');
    return outer;
  }),
  staysStill: byNumber(staysStill),
  bringIntoView: byNumber(bringIntoView),
  frameOrigin: byNumber(frameOrigin),
  scrolledBy: byNumber(scrolledBy),
  /**
   * Tells of the frame that is under a point, or else of the one that has the focus.
   * @param {import('./aim.js').Point | null} point
   */
  watchAt(point) {
    watch();
    const element = point ? elementAt(point.x, point.y) : focusedElement();
    return element && isFrame(element) ? [numberOf(element), frameOrigin(element)] : null;
  },
  guardKeys() {
    watch();
    armGuard(null, 'keys');
  },
  guardDrop: () => armGuard(document.documentElement, 'drop'),
  untilHandled,
  letPageAnswer,
  endDelivery,
  verdict: disarmGuard,

  field: byNumber((element) => readField(fieldFor(element))),
  /** Like `field`, and a field that takes any text is also made ready to have it replaced. */
  readyForText: byNumber((element) => {
    const field = readField(fieldFor(element));
    const isReady = field.kind === 'text' && field.type !== 'number' && !field.isWindowed;
    if (isReady) focusForKeys(field.n, 'all');
    return { ...field, isReady };
  }),
  /** Like `field`, and a toggle that is not checked is also aimed at. */
  readyToCheck: byNumber((element) => {
    const field = readField(fieldFor(element));
    const mustChange = field.kind === 'toggle' && field.held !== 'true';
    return { ...field, aimed: mustChange ? aimAt(field.n, 'press', 0) : null };
  }),
  focus: focusForKeys,
  isMac: () => navigator.platform.startsWith('Mac'),
  commit: byNumber(commit),
  setFormatted: forInput(setFormatted),
  choose: forInput(choose),
  isSelected: byNumber((option) => option.ariaSelected === 'true'),
  listing: byNumber(listing),
  copyOf: byNumber(copyOf),
  pasteInto: byNumber((editor, text) => {
    const isTaken = offerPaste(text, editor);
    if (isTaken) noteLanded();
    return isTaken;
  }),
  isOtherSliderFocused: byNumber((handle) => {
    const focused = focusedElement();
    return focused !== null && focused !== handle && controlRole(focused) === 'slider';
  }),
  playChord(command, key, text) {
    playChord(command, key, text);
    noteLanded();
  },
  stageFiles,
  stageBytes,
  takesFiles: byNumber((element) => receiverFor(element) !== null),
  deliverFiles(to, sentBytes) {
    watch();
    return deliverFiles(to instanceof Element ? to : (receiverFor(elementOf(to)) ?? elementOf(to)), sentBytes);
  },
  learn,

  focused: () => numberOf(focusedElement() ?? document.documentElement),
  insertSecret: byNumber(insertSecret),
  sealNextBox,
  protect,
  sealFocused,
  sealChanged,
  wipeChanged,
  surroundings: byNumber(surroundings),
  forgetCopied: () => void takeCopied(),
  texts,
  cover,
  coverFrames,
  drawCovers,
  uncover,

  watch,
  pulse,
  nextFrames: () => nextFrames().then(() => null),
  comeToRest,
  wheelPoint,
  ...PERSON,
};

/**
 * One string crosses the debugger much faster than the objects that it spells.
 * @param {unknown} answer
 */
function encode(answer) {
  const json = JSON.stringify(answer);
  // Half of a surrogate pair is no text to Rust.
  if (!/\\ud[89a-f]/.test(json)) return json;
  return JSON.stringify(answer, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
}

/** @type {(question: string, ...args: unknown[]) => Promise<string>} */
async function answer(question, ...args) {
  try {
    return encode({ Ok: (await QUESTIONS[question]?.(...args)) ?? null });
  } catch (error) {
    if (error instanceof Hindrance) return encode({ Err: error });
    throw error;
  } finally {
    forgetLabels();
  }
}

const api = {
  answer,
  /** Answers each in turn, on a line of its own. @param {Parameters<typeof answer>[]} questions */
  async ask(questions) {
    const lines = [];
    for (const question of questions) lines.push(await answer(...question));
    return lines.join('\n');
  },
  // These answer with handles.
  document: () => document,
  element: elementOf,
  suspects: takeSuspects,
};

// Chromium may run this script twice in one world.
if (!Object.hasOwn(globalThis, 'oyster')) {
  Object.defineProperty(globalThis, 'oyster', { value: api });
  listenFirst();
  observeTypes();
  listenForSecrets();
  listenToProbe();
}
