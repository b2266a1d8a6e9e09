// Who has a lease, and the buttons that change that.

import { path } from '../api.js';
import { h } from '../dom.js';
import { icon } from '../icons.js';
import { ticking } from '../time.js';
import { ask, button, field, iconButton } from '../widgets.js';

const MAX_NOTE_CHARS = 1000;

/**
 * @typedef {object} Lease
 * @property {string} leaseId
 * @property {string} agentId
 * @property {string} sessionId
 * @property {'agent' | 'requested' | 'draining' | 'human' | 'returning'} control
 * @property {'reserved' | 'opening' | 'ready' | 'reconnecting' | 'suspended' | 'ended'} [state]
 * @property {string} [reason]
 * @property {string} [memberId]
 * @property {number} [controlUntil]
 * @property {number} [turn]
 * @property {string} [endReason]
 */

/** @type {Record<string, string>} */
export const ENDINGS = {
  closed: 'The agent closed it.',
  admin: 'An admin ended it.',
  idle: 'It went unused for too long.',
  lifetime: 'It reached its longest allowed life.',
  browser_lost: 'Its browser was lost.',
  rules_tightened: 'Its host lists were tightened.',
  expired: 'It was reserved or suspended for too long.',
  released: 'An admin released its attached browser.',
  browser_replaced: 'A different browser answers at its attachment’s address.',
};

/** What to show of a lease that has no browser for now. @type {Record<string, [string, string] | undefined>} */
export const RESTS = {
  reserved: ['Reserved', 'It gets a browser when its agent first needs one.'],
  suspended: ['Suspended', 'Its logins and tabs are kept until its agent resumes it.'],
};

/** @type {(lease: Lease, session: import('../session.js').Session) => boolean} */
export const isMine = (lease, { memberId }) =>
  lease.state !== 'ended' && lease.control === 'human' && memberId !== undefined && lease.memberId === memberId;

/** @type {(lease: Lease, session: import('../session.js').Session) => HTMLElement} */
export function controlBadge(lease, session) {
  if (lease.state === 'ended') return h('span', 'badge', 'Ended');
  const rest = RESTS[lease.state ?? ''];
  if (rest) return h('span', 'badge', rest[0]);
  const labels = {
    agent: 'Agent at work',
    requested: 'Needs a person',
    draining: 'Agent is stopping',
    human: isMine(lease, session) ? 'You have control' : `With ${lease.memberId ?? 'a person'}`,
    returning: 'Handing back',
  };
  return h('span', `badge is-${lease.control}`, h('span', {}, labels[lease.control]));
}

/**
 * @param {import('../api.js').Api} api
 * @param {Lease} lease
 * @param {() => Promise<unknown>} flush Waits for what the member has typed to reach the page.
 * @returns {import('../dom.js').Child[]}
 */
export function controls(api, lease, flush) {
  /** @type {(action: string, body: object) => Promise<unknown>} */
  const post = (action, body) => api.request('POST', path`/v1/leases/${lease.leaseId}/${action}`, body);
  const takeOver = () => post('takeover', { turn: isMine(lease, api.session) ? lease.turn : undefined });

  function handBack() {
    const note = h('textarea', { rows: 3, maxLength: MAX_NOTE_CHARS, placeholder: 'Signed in. Carry on.' });
    const refused = h('input', { type: 'checkbox' });
    ask({
      title: 'Hand back to the agent',
      fields: [
        field('Note (optional)', note, 'The agent reads this, so leave out passwords.'),
        h('label', 'check', refused, 'I did not do what it asked'),
      ],
      verb: 'Hand back',
      async act() {
        await flush();
        const words = { note: note.value.trim() || undefined, refused: refused.checked || undefined };
        await post('member', { kind: 'resume', turn: lease.turn, ...words });
      },
    });
  }

  const reopen = () =>
    ask({
      title: 'Reopen in a clean browser?',
      text: 'The address opens again in a new browser, with no cookies or storage. Other tabs close.',
      verb: 'Reopen',
      act: () => post('reopen', {}),
    });

  const end = () =>
    ask({
      title: 'End this lease?',
      text: 'Its browser closes at once, whoever is using it.',
      verb: 'End lease',
      tone: 'danger',
      act: () => api.team('DELETE', path`/leases/${lease.leaseId}`),
    });

  if (lease.state === 'ended') return [];
  if (api.session.isAdmin) return [button('button', end, 'End lease')];
  if (RESTS[lease.state ?? '']) return [];
  if (isMine(lease, api.session)) {
    const timer = button('button timer', takeOver, icon('clock'), ticking('countdown', lease.controlUntil ?? 0));
    return [
      Object.assign(timer, { title: 'Then the agent goes on. Using the page, or pressing this, gives you more time.' }),
      iconButton('clean', 'Reopen in a clean browser', reopen),
      button('button primary', handBack, icon('check'), 'Done'),
    ];
  }
  if (lease.control !== 'agent' && lease.control !== 'requested') return [];
  return [button(`button ${lease.control === 'requested' ? 'primary' : ''}`, takeOver, icon('pointer'), 'Take over')];
}
