import { createHmac } from 'node:crypto';

/**
 * An HS256 token. `claims` may bring its own `exp`.
 * @param {string} secret
 * @param {object} claims
 */
export function mint(secret, claims, seconds = 86_400) {
  const exp = Math.floor(Date.now() / 1000) + seconds;
  const signed = [
    { alg: 'HS256', typ: 'JWT' },
    { exp, ...claims },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${createHmac('sha256', secret).update(signed).digest('base64url')}`;
}
