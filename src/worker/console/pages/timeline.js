// What has been done on a lease, newest first. The service never records what was typed.

import { h } from '../dom.js';
import { timeOfDay } from '../time.js';

/** @type {Record<string, string>} */
const WORDS = {
  open: 'Opened the browser',
  navigate: 'Navigated',
  snapshot: 'Looked at the page',
  read: 'Read the page',
  inspect: 'Inspected an element',
  click: 'Clicked',
  fill: 'Filled a field',
  type: 'Typed',
  press: 'Pressed a key',
  scroll: 'Scrolled',
  hover: 'Hovered',
  drag: 'Dragged',
  wait: 'Waited',
  batch: 'Ran several steps',
  tabs: 'Used the tabs',
  dialog: 'Answered a dialog',
  upload: 'Uploaded a file',
  screenshot: 'Took a screenshot',
  pdf: 'Saved a PDF',
  handoff: 'Asked for a person',
  takeover: 'Took over',
  handback: 'Handed back',
};

/**
 * @typedef {object} Moment
 * @property {number} at
 * @property {string} kind
 * @property {string | null} memberId
 * @property {string | null} detail
 * @property {number | null} durationMs
 * @property {string | null} failure
 */

/** @param {string} code Such as `stale_ref` or `CloudBrowserUrlDenied`. */
const inWords = (code) =>
  code
    .replace(/^CloudBrowser/, '')
    .replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase();

/** @param {Moment} moment */
function entry({ at, kind, memberId, detail, durationMs, failure }) {
  const tone = failure ? 'is-failure' : kind === 'handoff' ? 'is-request' : memberId ? 'is-person' : '';
  const words = kind === 'handback' && !memberId ? 'Control ran out' : (WORDS[kind] ?? kind);
  const took = durationMs !== null && (durationMs < 1000 ? `${durationMs} ms` : `${(durationMs / 1000).toFixed(1)} s`);
  const notes = [memberId, detail, failure ? `failed: ${inWords(failure)}` : took].filter(Boolean).join(' · ');
  return h('li', tone, h('span', {}, words), h('time', {}, timeOfDay(at)), notes && h('p', {}, notes));
}

/** @param {Moment[]} moments */
export const timeline = (moments) => moments.toReversed().map(entry);
