// Reads the environment. The Worker and the box judge their own values; only names and local matters are judged here.
import { resolve } from 'node:path';
import leven from 'leven';
import { DEFAULT_STATE, DOCS, expandHome } from '../paths.js';
import { Problem } from '../problem.js';

/** @typedef {Record<string, string> & {PORT: string, OYSTER_PROVIDER: string, OYSTER_STATE_DIR: string}} Settings */

export const NAMES = [
  'OYSTER_ACCOUNT_ID',
  'OYSTER_AI_KEY',
  'OYSTER_AI_MODEL',
  'OYSTER_AI_URL',
  'OYSTER_ALLOW_ATTACH',
  'OYSTER_ALLOW_PRIVATE',
  'OYSTER_API_TOKEN',
  'OYSTER_BOX_FORBID',
  'OYSTER_BOX_HEADED',
  'OYSTER_BOX_KEY',
  'OYSTER_BOX_LISTEN',
  'OYSTER_BOX_PATH',
  'OYSTER_BROWSER_RUN_URL',
  'OYSTER_CALLS_PER_SECOND',
  'OYSTER_CLOSE_CONFIRM_MS',
  'OYSTER_DOH_URL',
  'OYSTER_HUB_TOKEN',
  'OYSTER_HUB_URL',
  'OYSTER_IDLE_TIMEOUT_MS',
  'OYSTER_LAUNCHES_PER_SECOND',
  'OYSTER_MAX_BROWSERS',
  'OYSTER_MAX_CONCURRENT',
  'OYSTER_MAX_LIFETIME_MS',
  'OYSTER_MAX_RESTING',
  'OYSTER_METER',
  'OYSTER_NAVIGATION_TIMEOUT_MS',
  'OYSTER_ONBOX_URL',
  'OYSTER_PAUSED',
  'OYSTER_PROVIDER',
  'OYSTER_PUBLIC_URL',
  'OYSTER_QUICK_READ_TIMEOUT_MS',
  'OYSTER_RESERVATION_MS',
  'OYSTER_SECRET',
  'OYSTER_SECRET_PREVIOUS',
  'OYSTER_SECRET_RETIRED',
  'OYSTER_STATE_DIR',
  'OYSTER_SUSPENSION_MS',
  'OYSTER_UPSTREAM_PROXY',
];

const UNPREFIXED_NAMES = ['PORT', 'CHROME_PATH'];
/** For callers: the state folder's `env` file exports it. */
const CLIENT_NAME = 'OYSTER_URL';
const PROVIDERS = ['onbox', 'binding', 'browser-run'];
const MIN_SECRET_CHARS = 32;
const MAX_TYPO_EDITS = 3;
/** With more, CLUSTER_SECRET would pass for a typo. */
const MAX_PREFIX_EDITS = 1;

/**
 * An empty value counts as unset.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Settings}
 */
export function readSettings(env) {
  /** @type {Record<string, string>} */
  const given = {};
  for (const [name, value] of Object.entries(env)) {
    if (!value?.trim()) continue;
    if (NAMES.includes(name) || UNPREFIXED_NAMES.includes(name)) given[name] = value;
    else if (name !== CLIENT_NAME) questionName(name);
  }

  const PORT = given.PORT?.trim() ?? '8787';
  if (!/^\d+$/.test(PORT) || Number(PORT) > 65_535) {
    throw new Problem(`PORT is "${PORT}". Give a number up to 65535, or 0 for any free port.`);
  }
  const OYSTER_PROVIDER = given.OYSTER_PROVIDER?.trim().toLowerCase() ?? 'onbox';
  if (!PROVIDERS.includes(OYSTER_PROVIDER)) {
    throw new Problem(`OYSTER_PROVIDER is "${OYSTER_PROVIDER}". Give one of: ${PROVIDERS.join(', ')}.`);
  }
  if (given.OYSTER_SECRET?.length < MIN_SECRET_CHARS) {
    throw new Problem(`OYSTER_SECRET needs ${MIN_SECRET_CHARS} characters or more. Unset it to have one made.`);
  }
  const OYSTER_STATE_DIR = resolve(expandHome(given.OYSTER_STATE_DIR?.trim() ?? DEFAULT_STATE));
  return { ...given, PORT, OYSTER_PROVIDER, OYSTER_STATE_DIR };
}

/**
 * What must run on this machine besides the Worker.
 * @param {Settings} settings
 */
export function needs({ OYSTER_PROVIDER, OYSTER_ONBOX_URL }) {
  const box = OYSTER_PROVIDER === 'onbox' && !OYSTER_ONBOX_URL;
  return { box, chromium: box || OYSTER_PROVIDER === 'binding' };
}

/**
 * A near miss would silently leave a limit at its default, so it stops the start. Any other name may be another program's.
 * @param {string} name
 */
function questionName(name) {
  const upper = name.trim().toUpperCase();
  const isOurs = upper.startsWith('OYSTER_');
  /** @param {string} known */
  const edits = (known) => leven(upper, known);
  const [nearest] = NAMES.toSorted((one, other) => edits(one) - edits(other));
  const meant =
    UNPREFIXED_NAMES.find((known) => upper === `OYSTER_${known}`) ??
    (edits(nearest) <= (isOurs ? MAX_TYPO_EDITS : MAX_PREFIX_EDITS) && nearest);
  if (meant) throw new Problem(`${name} is not a setting. Did you mean ${meant}?`);
  if (isOurs) console.error(`${name} is not a setting, and is ignored. ${DOCS}/settings.md lists them.`);
}
