// Instants and durations in words, and work that repeats.

import { h } from './dom.js';

/** How far the service's clock is ahead of this device's. */
let skew = 0;

export const now = () => Date.now() + skew;

/** @param {number} serviceNow */
export function setClock(serviceNow) {
  skew = serviceNow - Date.now();
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms > 0 && ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  const hours = Math.floor(minutes / 60).toLocaleString();
  return minutes < 60 ? `${minutes} min` : minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
}

/** @param {number} at */
export const dateAndTime = (at) => new Date(at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

/** @param {number} at */
export const timeOfDay = (at) => new Date(at).toLocaleTimeString([], { hourCycle: 'h23' });

/** @type {Record<string, (at: number) => string>} */
const TICKING = {
  age: (at) => (now() - at < 60_000 ? 'just now' : `${duration(now() - at)} ago`),
  countdown(at) {
    const seconds = Math.max(0, Math.round((at - now()) / 1000));
    return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
  },
};

/**
 * Text that keeps itself up to date.
 * @type {(style: 'age' | 'countdown', at: number) => HTMLElement}
 */
export function ticking(style, at) {
  const element = h('time', { dateTime: new Date(at).toISOString(), title: dateAndTime(at) }, TICKING[style](at));
  element.dataset.ticking = style;
  return element;
}

setInterval(() => {
  for (const element of document.querySelectorAll('time')) {
    const style = element.dataset.ticking;
    if (style) element.textContent = TICKING[style](Date.parse(element.dateTime));
  }
}, 1000);

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Runs `work` now and then again, with `ms` between one run and the next, until `signal` aborts.
 * @type {(ms: number, signal: AbortSignal, work: () => Promise<void>, failed: (error: unknown) => void) => Promise<void>}
 */
export async function repeat(ms, signal, work, failed) {
  for (; !signal.aborted; await sleep(ms)) await work().catch((error) => signal.aborted || failed(error));
}
