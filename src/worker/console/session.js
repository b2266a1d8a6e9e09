// Who is signed in. The claims only choose what to show: the service checks the token on every request.

const TOKEN = 'oyster.token';
const TEAM = 'oyster.team';

/** @typedef {{token: string, isAdmin: boolean, teamId: string, memberId?: string}} Session */

/**
 * @param {string} pasted
 * @returns {Session}
 */
export function sessionOf(pasted) {
  // People paste the whole link, or the whole header, as readily as the token.
  const token = /eyJ[\w-]+\.[\w-]+\.[\w-]+/.exec(pasted.replace(/\s+/g, ''))?.[0];
  const claims = token && claimsOf(token);
  if (!claims) throw new Error('That is not a token. One has three parts, with dots between them.');
  if (claims.role === 'admin') return { token, isAdmin: true, teamId: sessionStorage.getItem(TEAM) ?? '' };
  if (claims.role !== 'member') throw new Error('The console is for people. Use a member’s or an admin’s token.');
  return { token, isAdmin: false, teamId: claims.teamId, memberId: claims.memberId };
}

/** @param {string} token */
function claimsOf(token) {
  try {
    const binary = atob(token.split('.')[1].replaceAll('-', '+').replaceAll('_', '/'));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0))));
  } catch {
    return undefined;
  }
}

export function currentSession() {
  const token = sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
  return token ? sessionOf(token) : undefined;
}

/**
 * A member's token is kept for other tabs, where handoff links open. An admin's lasts only as long as this one.
 * @param {Session} session
 */
export function keepSession({ token, isAdmin }) {
  sessionStorage.removeItem(TOKEN);
  (isAdmin ? sessionStorage : localStorage).setItem(TOKEN, token);
}

export function endSession() {
  sessionStorage.clear();
  localStorage.removeItem(TOKEN);
}

/** @param {string} teamId */
export const chooseTeam = (teamId) => sessionStorage.setItem(TEAM, teamId);
