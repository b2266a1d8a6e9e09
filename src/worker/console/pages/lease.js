// One lease: who has it, its live view, and its timeline.

import { path, Refusal } from '../api.js';
import { fill, h, redraw } from '../dom.js';
import { icon } from '../icons.js';
import { liveView } from '../live/view.js';
import { repeat } from '../time.js';
import { emptyState } from '../widgets.js';
import { controlBadge, controls, ENDINGS, isMine, RESTS } from './control.js';
import { timeline } from './timeline.js';

const REFRESH_MS = 1500;

/** @type {(api: import('../api.js').Api, leaseId: string, signal: AbortSignal, changed: () => void) => HTMLElement} */
export function leasePage(api, leaseId, signal, changed) {
  const [title, buttons, request, history] = [
    h('div', 'title'),
    h('div', 'controls'),
    h('div', 'request'),
    h('ol', 'timeline'),
  ];
  const back = h('a', { className: 'icon-button to-list', href: '#/leases', ariaLabel: 'All leases' }, icon('chevron'));
  const open = new AbortController();
  signal.addEventListener('abort', () => open.abort());
  const live = liveView(api, leaseId, open.signal, show);
  const stage = h('div', 'stage', live.element);
  const main = h('section', 'lease-main', h('header', {}, back, title, buttons), request, stage);

  /** @param {import('./control.js').Lease} lease */
  function show(lease) {
    const { agentId, sessionId, state, control, memberId, controlUntil, turn, reason } = lease;
    const hasEnded = state === 'ended';
    redraw(title, [agentId, control, memberId, state], () => {
      changed();
      return [h('h1', {}, agentId), controlBadge(lease, api.session), h('span', 'session', sessionId)];
    });
    redraw(buttons, [control, memberId, controlUntil, turn, state], () => controls(api, lease, live.flush));
    const asked = !hasEnded && (reason || (control === 'requested' && 'It gave no reason.'));
    redraw(request, asked, () =>
      asked ? [icon('agent'), h('p', {}, h('b', {}, 'The agent asks '), h('bdi', {}, asked))] : [],
    );
    live.setTurn(isMine(lease, api.session) ? lease.turn : undefined);
    const rest = RESTS[state ?? ''];
    if (!open.signal.aborted && Boolean(rest) === live.element.isConnected) {
      fill(stage, rest ? emptyState('window', ...rest) : live.element);
    }
    if (hasEnded) close('This lease has ended', ENDINGS[lease.endReason ?? ''] ?? 'Its browser is closed.');
  }

  /** @type {(headline: string, why: string) => void} */
  function close(headline, why) {
    open.abort();
    fill(stage, emptyState('window', headline, why));
  }

  const reading = new AbortController();
  signal.addEventListener('abort', () => reading.abort());

  async function refresh() {
    const lease = await api.team('GET', path`/leases/${leaseId}`);
    redraw(history, lease.timeline, () => timeline(lease.timeline));
    // The socket tells of changes in order, which these answers may not keep.
    if (!live.isConnected() || lease.state === 'ended') show(lease);
    if (lease.state === 'ended') reading.abort();
  }

  void repeat(REFRESH_MS, reading.signal, refresh, (error) => {
    if (!(error instanceof Refusal) || ![400, 404].includes(error.status)) return;
    reading.abort();
    close('No such lease', 'It ended long ago, or belongs to another team.');
  });
  return h('div', 'lease', main, h('aside', 'history', h('h2', {}, 'Timeline'), history));
}
