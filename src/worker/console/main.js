// Signs in from the address, and shows the page that it names.

import { connect, path } from './api.js';
import { fill } from './dom.js';
import { leasesPage } from './pages/leases.js';
import { settingsPage } from './pages/settings.js';
import { signInByLink, signInPage, teamPage } from './pages/sign-in.js';
import { usagePage } from './pages/usage.js';
import { chooseTeam, currentSession, endSession } from './session.js';
import { shell } from './shell.js';
import { messageOf, toast } from './widgets.js';

/** @typedef {{element: HTMLElement, show?: (id: string) => void}} Page `show` is given the rest of the address. */

/** @type {Record<string, (api: import('./api.js').Api, signal: AbortSignal) => Page>} */
const PAGES = { leases: leasesPage, usage: usagePage, settings: settingsPage };

const app = /** @type {HTMLElement} */ (document.getElementById('app'));
/** @type {{name: string, page?: Page, life: AbortController}} */
let shown = { name: '', life: new AbortController() };

function clear() {
  shown.life.abort();
  shown = { name: '', life: new AbortController() };
}

/** @param {string} [why] */
function signOut(why) {
  endSession();
  clear();
  fill(app, signInPage(restart, why));
}

function restart() {
  clear();
  void route();
}

/** @param {string} hash */
const rewrite = (hash) => history.replaceState(null, '', location.pathname + (hash && `#${hash}`));

async function route() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [token, handoff] = [given.get('token'), given.get('handoff')];
  if (token !== null) {
    given.delete('token');
    rewrite(String(given));
    clear();
    const problem = await signInByLink(token, restart).catch(messageOf);
    if (problem && !currentSession()) return signOut(problem);
    if (problem) toast(problem);
  }
  const session = currentSession();
  if (!session) return signOut();
  const api = connect(session, (why) => currentSession()?.token === session.token && signOut(why));
  if (handoff !== null) {
    try {
      const { teamId, leaseId } = await api.request('GET', path`/v1/handoffs/${handoff}`);
      if (session.isAdmin) chooseTeam(teamId);
      rewrite(path`/leases/${leaseId}`);
      return restart();
    } catch (error) {
      // The link stays in the address, to be followed after signing in again.
      if (!currentSession()) return;
      toast(messageOf(error));
      rewrite('');
    }
  }
  if (!session.teamId) return fill(app, teamPage(restart));

  const [, asked = '', id = ''] = location.hash.split('/');
  const name = Object.hasOwn(PAGES, asked) && (asked !== 'settings' || session.isAdmin) ? asked : 'leases';
  if (shown.name !== name) {
    clear();
    const page = PAGES[name](api, shown.life.signal);
    shown = { ...shown, name, page };
    fill(app, shell(session, name, { restart, signOut }), page.element);
  }
  shown.page?.show?.(new URLSearchParams(`id=${id}`).get('id') ?? '');
}

addEventListener('hashchange', route);
// Another tab has signed in or out.
addEventListener('storage', restart);
// iOS lays its keyboard over the page, and would push the address bar out of view.
visualViewport?.addEventListener('resize', () => {
  if (visualViewport?.scale !== 1) return;
  app.style.height = `${visualViewport.height}px`;
  scrollTo(0, 0);
});
await route();
