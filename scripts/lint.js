// npm run lint
import { globSync } from 'node:fs';
import { buildClient, buildWorker } from './build/artifacts.js';
import { runAll } from './build/commands.js';
import { WASM_TARGET } from './build/tools.js';
import { ROOT } from './paths.js';
import { main } from './problem.js';

const PROJECTS = globSync(['tsconfig.json', '{src,client,examples}/**/tsconfig.json'], { cwd: ROOT });

const CHECKS = [
  'cargo fmt --all --check',
  'cargo clippy --workspace --all-targets -- -D warnings',
  `cargo clippy --features entry --target ${WASM_TARGET} -- -D warnings`,
  `cargo clippy --package oyster-metered --target ${WASM_TARGET} -- -D warnings`,
  'oxlint --deny-warnings',
  'prettier --check --log-level warn .',
  ...PROJECTS.map((project) => `tsc --project ${project}`),
];

await main(async () => {
  // tsc needs the types that these generate.
  await buildWorker();
  await buildClient();
  await runAll(CHECKS.map((check) => check.split(' ')));
});
