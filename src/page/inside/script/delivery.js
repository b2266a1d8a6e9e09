// Knowing when the page has had an action's input, so that questions about it can travel together with it.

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

/** Ends once the page's listeners, and all the promises that they settled, have run. */
export const nextTask = () => scheduler.postTask(() => {}, { priority: 'user-blocking' });

/**
 * Holds back the questions after it until the page has handled so many events of a type.
 * @type {(type: string, count: number) => Promise<void>}
 */
export async function untilHandled(type, count) {
  const awaited = delivery;
  while (!awaited.isOver && (awaited.counts.get(type) ?? 0) < count) {
    await new Promise((resolve) => (awaited.wake = () => resolve(null)));
  }
  if (!awaited.isOver) await nextTask();
  // Its call was aborted, and its questions must not touch the next one's guard.
  if (delivery !== awaited) throw new Error('Another action has begun.');
}
