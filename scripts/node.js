import { manifestIn, ROOT } from './paths.js';
import { Problem } from './problem.js';

/** npm only warns of an old Node, which would then stop at some syntax that it does not know. */
export function requireNode(version = process.versions.node) {
  const oldest = parseInt(manifestIn(ROOT).engines.node.replace('>=', ''));
  if (parseInt(version) >= oldest) return;
  throw new Problem(
    `This needs Node ${oldest} or later, and ${process.execPath} is ${version}. See https://nodejs.org.`,
  );
}
