import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { expandHome } from '../paths.js';
import { Problem } from '../problem.js';
import { isProgram, quoted } from './programs.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/opt/google/chrome/chrome',
  '/snap/bin/chromium',
];

/** Keeps Chromium from calling home. As root it will not start with its sandbox. */
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

const FEATURES_OFF = [
  // It announces a page's WebRTC connection to the local network.
  'WebRtcHideLocalIpsWithMdns',
  // Each new window would start a hidden toolbar, for most of a CPU second.
  'InitialWebUI,PreloadTopChromeWebUI,WebUIReloadButton,WebUIToolbar',
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup',
];

/** @param {NodeJS.ProcessEnv} env */
export function findChromium({ CHROME_PATH, PATH = process.env.PATH ?? '' }) {
  /** @param {string} name */
  const onPath = (name) => PATH.split(delimiter).map((folder) => join(folder, name));
  const chosen = CHROME_PATH?.trim();
  if (!chosen) return [...NAMES.flatMap(onPath), ...USUAL_PLACES].find(isProgram);
  const found = [resolve(expandHome(chosen)), ...onPath(chosen)].find(isProgram);
  if (!found) throw new Problem(`CHROME_PATH is ${chosen}, which is not a program. Correct it, or unset it.`);
  return found;
}

/** @param {NodeJS.ProcessEnv} env */
export function requireChromium(env) {
  const found = findChromium(env);
  if (found) return found;
  const command = process.platform === 'darwin' ? 'brew install google-chrome' : 'sudo apt-get install chromium';
  throw new Problem(`No Chromium was found. Set CHROME_PATH, or install one with:\n  ${command}`);
}

/**
 * Writes a script that starts Chromium with our flags, for launchers that take only a path.
 * @param {string} path
 * @param {string} chromium
 * @param {string[]} [moreFlags]
 */
export function writeLauncher(path, chromium, moreFlags = []) {
  const words = [chromium, ...FLAGS, ...moreFlags].map(quoted);
  mkdirSync(dirname(path), { recursive: true });
  const script = `#!/bin/sh
# Chromium heeds only the last --disable-features, so the caller's is joined to ours.
off=${FEATURES_OFF.join()}
for word; do case $word in --disable-features=*) off=$off,\${word#*=} ;; esac; done
exec ${words.join(' ')} "$@" "--disable-features=$off"
`;
  writeFileSync(path, script, { mode: 0o755 });
  return path;
}
