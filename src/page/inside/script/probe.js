// Runs in the page's own world, before its scripts, to see what no other world can: which timers and requests an
// action started, and which shadow roots are closed. It also keeps the page off the browser's shared clipboard.
// Nothing that it says is trusted beyond that, and it uses only builtins that it took before the page could change them.

const { apply, construct } = Reflect;
const Wrapper = Proxy;
const { CustomEvent: Message, FocusEvent: Carrier, HTMLDialogElement: Dialog, Promise: Later } = globalThis;
const send = performance.dispatchEvent.bind(performance);
const startTimer = setTimeout.bind(globalThis);
const { finally: always } = Promise.prototype;
const { addEventListener: listen } = EventTarget.prototype;
const postTask = scheduler.postTask.bind(scheduler);
const { resolve } = Promise;
const now = performance.now.bind(performance);

/** A longer timer is told of, but not waited for. A page that loads sets many that have nothing to do with its content. */
const SHORT_MS = { load: 100, action: 999 };
const TOLD_MS = 5000;
/** How long a socket or a worker is given to answer. */
const REPLY_MS = 300;
/**
 * Work that goes on through more timers than this may be polling or animation, and is waited for only up to the
 * horizon. A frame, or a timer as brief, counts for a fraction.
 */
const MAX_TURNS = 2;
const HORIZON_MS = 700;
const BRIEF = { ms: 20, turns: 0.2 };
const BACKGROUND = -1;

let epoch = 0;
let horizon = 0;
let pending = 0;
let later = 0;
/** How many timers lie between the action and the code that now runs, or BACKGROUND if it is not the action's. */
let turns = 0;
let resetDue = false;
/** @type {Record<string, (() => void) | undefined>} */
const cancels = Object.create(null);

/**
 * Says whose code runs for the rest of this task.
 * @param {number} value
 */
function runAs(value) {
  turns = value;
  if (resetDue || value === 0) return;
  resetDue = true;
  const reset = () => {
    resetDue = false;
    turns = 0;
  };
  postTask(reset, { priority: 'user-blocking' });
}

/**
 * Counts a piece of work until the returned function is called, just before whatever follows from it.
 * @param {number} cost In turns.
 * @param {number} [delay]
 */
function begin(cost, delay = 0) {
  const began = epoch;
  const next = turns === BACKGROUND ? BACKGROUND : turns + cost;
  const isOurs = next !== BACKGROUND;
  const isNear = next <= MAX_TURNS || now() + delay <= horizon;
  const isAwaited = isOurs && isNear && delay <= (epoch === 0 ? SHORT_MS.load : SHORT_MS.action);
  const isTold = isOurs && !isAwaited && epoch > 0 && delay <= TOLD_MS;
  let isOpen = true;
  if (isAwaited) pending++;
  if (isTold) later++;
  return (runs = true) => {
    const counts = isOpen && began === epoch;
    if (counts && isAwaited) pending--;
    if (counts && isTold) later--;
    if (runs) runAs(counts && (isAwaited || isTold) ? next : BACKGROUND);
    isOpen = false;
  };
}

/** @type {(owner: any, name: string, around: (original: Function, self: any, args: any[]) => unknown) => void} */
function wrap(owner, name, around) {
  if (owner?.[name]) owner[name] = new Wrapper(owner[name], Object.assign(Object.create(null), { apply: around }));
}

/** @type {(start: string, cancel: string, space: string) => void} */
function trackCallbacks(start, cancel, space) {
  wrap(globalThis, start, (original, self, args) => {
    const callback = args[0];
    if (typeof callback !== 'function') return apply(original, self, args);
    const delay = typeof args[1] === 'number' || typeof args[1] === 'string' ? +args[1] || 0 : 0;
    const repeats = start === 'setInterval';
    const cost = delay <= BRIEF.ms ? BRIEF.turns : repeats ? MAX_TURNS : 1;
    let end = begin(cost, delay);
    /** @type {(this: unknown, ...given: unknown[]) => unknown} */
    args[0] = function (...given) {
      end();
      if (repeats) end = begin(cost, delay);
      else delete cancels[space + id];
      return apply(callback, this, given);
    };
    /** @type {number} */
    const id = apply(original, self, args);
    cancels[space + id] = () => end(false);
    return id;
  });
  wrap(globalThis, cancel, (original, self, args) => {
    const key = typeof args[0] === 'number' ? space + args[0] : '';
    cancels[key]?.();
    delete cancels[key];
    return apply(original, self, args);
  });
}

/** @type {(owner: unknown, name: string) => void} */
function trackPromise(owner, name) {
  wrap(owner, name, (original, self, args) => {
    const promise = apply(original, self, args);
    // Nothing on the page waits for a beacon.
    return args[1]?.keepalive ? promise : apply(always, promise, [begin(0)]);
  });
}

/**
 * Counts work that ends with an event, or after `limit` ms.
 * @type {(target: unknown, type: string, limit?: number) => void}
 */
function awaitEvent(target, type, limit) {
  const end = begin(0);
  apply(listen, target, [type, () => end(), { once: true, capture: true }]);
  if (limit !== undefined) startTimer(() => end(false), limit);
}

/** Counts the tasks that are already queued. */
function awaitQueue() {
  if (turns === BACKGROUND) return;
  const end = begin(0);
  postTask(() => end(false), { priority: 'background' });
}

/** React renders in messages to itself, which are the work of whoever sent them. Gives what to do after each post. */
function followMessages() {
  /** @type {number | undefined} */
  let sentBy;
  const resume = () => {
    if (sentBy !== undefined) runAs(sentBy);
    sentBy = undefined;
  };
  /** @type {(original: any, args: unknown[], target: any) => MessageChannel} */
  const make = (original, args, target) => {
    const channel = construct(original, args, target);
    apply(listen, channel.port1, ['message', resume]);
    apply(listen, channel.port2, ['message', resume]);
    return channel;
  };
  globalThis.MessageChannel = new Wrapper(MessageChannel, Object.assign(Object.create(null), { construct: make }));
  return () => {
    if (turns !== BACKGROUND || sentBy === undefined) sentBy = turns;
    awaitQueue();
  };
}

function trackWork() {
  trackCallbacks('setTimeout', 'clearTimeout', 'timer');
  trackCallbacks('setInterval', 'clearInterval', 'timer');
  trackCallbacks('requestAnimationFrame', 'cancelAnimationFrame', 'frame');
  trackPromise(globalThis, 'fetch');
  for (const name of ['json', 'text', 'blob', 'arrayBuffer', 'bytes']) trackPromise(Response.prototype, name);
  trackPromise(ReadableStreamDefaultReader.prototype, 'read');
  /** @type {(owner: unknown, name: string, then: (self: any) => void) => void} */
  const after = (owner, name, then) =>
    wrap(owner, name, (original, self, args) => {
      const result = apply(original, self, args);
      then(self);
      return result;
    });
  after(XMLHttpRequest.prototype, 'send', (request) => request.readyState !== 4 && awaitEvent(request, 'loadend'));
  after(WebSocket.prototype, 'send', (socket) => awaitEvent(socket, 'message', REPLY_MS));
  after(Worker.prototype, 'postMessage', (worker) => awaitEvent(worker, 'message', REPLY_MS));
  for (const name of ['back', 'forward', 'go'])
    after(History.prototype, name, () => awaitEvent(globalThis, 'popstate', REPLY_MS));
  after(MessagePort.prototype, 'postMessage', followMessages());
  // A change of address, or of a `details`, is told to the page in a later task.
  globalThis.navigation?.addEventListener?.('currententrychange', awaitQueue);
  addEventListener(
    'click',
    ({ target }) => target instanceof Element && target.closest?.('summary') && awaitQueue(),
    true,
  );
  // A dialog's `close` comes with the next frame.
  addEventListener(
    'beforetoggle',
    ({ target, newState }) =>
      newState === 'closed' && target instanceof Dialog && target.open && awaitEvent(target, 'close', REPLY_MS),
    true,
  );
  // Input is the action's, whatever ran just before it.
  for (const type of ['pointerdown', 'pointerup', 'keydown', 'input']) addEventListener(type, () => runAs(0), true);

  performance.addEventListener('oyster-watch', () => {
    epoch++;
    horizon = now() + HORIZON_MS;
    pending = later = turns = 0;
  });
  performance.addEventListener('oyster-ask', (event) => {
    event.preventDefault();
    send(new Message('oyster-answer', { detail: `${pending} ${later}` }));
  });
}

function handOverClosedRoots() {
  /** @typedef {{root: WeakRef<ShadowRoot>, earlier: Link | undefined}} Link */
  /** @type {Link | undefined} */
  let latest;
  const Weak = WeakRef;
  /** @param {ShadowRoot | undefined} relatedTarget */
  const handOver = (relatedTarget) => send(new Carrier('oyster-root', { relatedTarget }));
  // The script of a later connection asks for them all.
  performance.addEventListener('oyster-roots', () => {
    for (let each = latest; each; each = each.earlier) handOver(each.root.deref());
  });
  wrap(Element.prototype, 'attachShadow', (original, self, args) => {
    const root = apply(original, self, args);
    if (root.mode === 'open') return root;
    latest = { root: new Weak(root), earlier: latest };
    handOver(root);
    return root;
  });
}

function divertClipboard() {
  /** @param {unknown} text */
  const write = (text) => void send(new Message('oyster-write', { detail: `${text}` }));
  const clipboard = globalThis.Clipboard?.prototype;
  wrap(clipboard, 'writeText', (_original, _self, args) => apply(resolve, Later, [write(args[0])]));
  wrap(clipboard, 'write', async (_original, _self, args) => {
    const item = args[0]?.[0];
    if (item?.types.includes('text/plain')) write(await (await item.getType('text/plain')).text());
  });
  wrap(Document.prototype, 'execCommand', (original, self, args) => {
    const command = `${args[0]}`.toLowerCase();
    if (command !== 'copy' && command !== 'cut') return apply(original, self, args);
    return send(new Message('oyster-copy', { detail: command }));
  });
}

// A second connection runs this script again, and the first one answers.
if (send(new Event('oyster-ask', { cancelable: true }))) {
  trackWork();
  handOverClosedRoots();
  if (send(new Event('oyster-divert', { cancelable: true }))) divertClipboard();
}
