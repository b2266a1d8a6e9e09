// What a caller's selector matches, in shadow roots too.

import { queryAll } from './dom.js';
import { setAlias } from './refs.js';
import { comparedBy } from './secrets.js';
import { describe } from './things.js';
import { isVisible } from './visibility.js';

const MAX_MATCHES_TOLD = 5;

/** @param {string} selector */
function isSelector(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/**
 * With no secrets there are still passwords, which frameworks write into `value`.
 * @type {(selector: string) => boolean}
 */
const maySpellPassword = (selector) => /[~|^$*]=/.test(selector) && !comparedBy(selector);

/** @type {(selector: string, hasSecrets: boolean) => unknown} */
export function query(selector, hasSecrets) {
  if (!isSelector(selector)) return null;
  const matches = queryAll(document, selector);
  return {
    count: matches.length,
    first: matches.slice(0, MAX_MATCHES_TOLD).map((match) => {
      const { role, name, n } = describe(match);
      // Each name may be one part of a secret.
      return { role, name: hasSecrets ? '' : name, n };
    }),
    shown: matches.some(isVisible),
    compared: hasSecrets ? comparedBy(selector) : maySpellPassword(selector) ? null : [],
  };
}

/**
 * Lets the questions that follow name the one match, before the driver has heard of it. If there is not just one, they
 * find it stale.
 * @param {string} selector
 */
export function aliasOnlyMatch(selector) {
  const [match, another] = isSelector(selector) && !maySpellPassword(selector) ? queryAll(document, selector) : [];
  setAlias(another ? undefined : match);
  return Boolean(match) && !another;
}
