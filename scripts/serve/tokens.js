import { createHmac } from 'node:crypto';

export const DAY_SECONDS = 86_400;
export const TOKEN_DAYS = 30;

/** Who is calling, on one's own machine. */
export const LOCAL_CALLERS = {
  agent: { role: 'agent', teamId: 'local', agentId: 'agent', sessionId: 'session' },
  member: { role: 'member', teamId: 'local', memberId: 'member' },
  admin: { role: 'admin' },
};

/**
 * An HS256 token. `claims` may bring its own `exp`.
 * @param {string} secret
 * @param {object} claims
 */
export function mint(secret, claims, seconds = DAY_SECONDS) {
  const exp = Math.floor(Date.now() / 1000) + seconds;
  const signed = [
    { alg: 'HS256', typ: 'JWT' },
    { exp, ...claims },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${createHmac('sha256', secret).update(signed).digest('base64url')}`;
}
