// Signing in, and an admin's choice of team.

import { connect } from '../api.js';
import { h } from '../dom.js';
import { chooseTeam, currentSession, keepSession, sessionOf } from '../session.js';
import { brand } from '../shell.js';
import { ask, field, form, submitButton } from '../widgets.js';

/**
 * Keeps a token, once the service has accepted it.
 * @param {string} pasted
 */
async function signIn(pasted) {
  const session = sessionOf(pasted);
  await connect(session, () => {}).request('GET', '/v1/features');
  keepSession(session);
}

/** @param {import('../session.js').Session} session */
const nameOf = ({ isAdmin, memberId, teamId }) => (isAdmin ? 'an admin' : `${memberId} of ${teamId}`);

/**
 * Members open links that agents pass on, so one that would make them someone else asks first.
 * @type {(token: string, done: () => void) => Promise<void>}
 */
export async function signInByLink(token, done) {
  const [current, offered] = [currentSession(), sessionOf(token)];
  if (!current || nameOf(current) === nameOf(offered)) return signIn(token);
  const text = `You are signed in as ${nameOf(current)}. This link would sign you in as ${nameOf(offered)}.`;
  ask({ title: 'Switch account?', text, verb: 'Switch', act: () => signIn(token).then(done) });
}

/** @type {(title: string, text: string, body: HTMLElement) => HTMLElement} */
const gate = (title, text, body) =>
  h('main', 'gate', brand(), h('div', 'card', h('h1', {}, title), h('p', 'muted', text), body));

/** @type {(done: () => void, problem?: string) => HTMLElement} */
export function signInPage(done, problem = '') {
  const token = h('input', {
    type: 'password',
    required: true,
    autofocus: true,
    autocomplete: 'off',
    placeholder: 'eyJ…',
  });
  const body = form(() => signIn(token.value).then(done), [field('Token', token)], [submitButton('Sign in')]);
  body.querySelector('.problem')?.append(problem);
  const text = location.hash.includes('handoff=')
    ? 'An agent has asked for a person. Sign in as a member of its team to help.'
    : 'Watch your team’s agents browse, and step in when they need you.';
  return gate('Sign in', text, body);
}

/** @param {() => void} done */
export function teamPage(done) {
  const team = h('input', {
    required: true,
    autofocus: true,
    autocapitalize: 'off',
    spellcheck: false,
    pattern: '.*\\S.*',
  });
  function choose() {
    chooseTeam(team.value.trim());
    done();
  }
  const body = form(choose, [field('Team id', team, 'The teamId in its agents’ tokens.')], [submitButton('Continue')]);
  return gate('Choose a team', 'An admin can see and set up any team.', body);
}
