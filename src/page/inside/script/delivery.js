// Knowing when the page has had an action's input, so that questions about it can travel together with it.

/** A page's queue may never be empty. */
const MAX_QUEUE_MS = 50;

/** @type {() => {counts: Map<string, number>, isOver: boolean, wake: () => void}} */
const newDelivery = () => ({ counts: new Map(), isOver: false, wake: () => {} });

let delivery = newDelivery();

/** @param {string} type Of a trusted event. */
export function noteDelivered(type) {
  delivery.counts.set(type, (delivery.counts.get(type) ?? 0) + 1);
  delivery.wake();
}

/** For input that went to a frame, or nowhere. */
export function endDelivery() {
  delivery.isOver = true;
  delivery.wake();
}

export function beginDelivery() {
  endDelivery();
  delivery = newDelivery();
}

/** A frame that may run no scripts calls no listeners, and none of our callbacks. */
export function runsScripts() {
  let hasRun = false;
  const target = new EventTarget();
  target.addEventListener('test', () => (hasRun = true));
  target.dispatchEvent(new Event('test'));
  return hasRun;
}

/** Ends once the page has run the tasks that it has queued, such as a message to itself or a `javascript:` link. */
export async function letPageAnswer() {
  if (!runsScripts()) return;
  /** @param {SchedulerPostTaskOptions} options */
  const task = (options) => scheduler.postTask(() => {}, options);
  // The loser is left to run, which costs less than aborting it.
  await Promise.race([task({ priority: 'background' }), task({ priority: 'user-blocking', delay: MAX_QUEUE_MS })]);
}

/**
 * Holds back the questions after it until the page has handled so many events of a type.
 * @type {(type: string, count: number) => Promise<void>}
 */
export async function untilHandled(type, count) {
  const awaited = delivery;
  while (!awaited.isOver && (awaited.counts.get(type) ?? 0) < count) {
    await new Promise((resolve) => (awaited.wake = () => resolve(null)));
  }
  if (!awaited.isOver) await letPageAnswer();
  // Its call was aborted, and its questions must not touch the next one's guard.
  if (delivery !== awaited) throw new Error('Another action has begun.');
}
