// The bar at the top of every page.

import { h } from './dom.js';
import { chooseTeam } from './session.js';
import { button, iconButton } from './widgets.js';

export const brand = () =>
  h('span', 'brand', h('img', { src: '/console/icon.svg', alt: '' }), h('b', {}, 'Oyster Browser'));

/**
 * @param {import('./session.js').Session} session
 * @param {string} current
 * @param {{restart: () => void, signOut: () => void}} actions
 */
export function shell({ isAdmin, teamId, memberId = 'Admin' }, current, { restart, signOut }) {
  const links = ['Leases', 'Usage', ...(isAdmin ? ['Settings'] : [])].map((label) => {
    const name = label.toLowerCase();
    return h('a', { href: `#/${name}`, ariaCurrent: name === current ? 'page' : null }, label);
  });
  function changeTeam() {
    chooseTeam('');
    restart();
  }
  const team = isAdmin
    ? Object.assign(button('team', changeTeam, teamId), { title: 'Change team' })
    : h('span', 'team', teamId);
  const who = h(
    'div',
    'who',
    team,
    h('span', 'member', memberId),
    iconButton('leave', 'Sign out', () => signOut()),
  );
  return h('header', 'top', brand(), h('nav', {}, ...links), who);
}
