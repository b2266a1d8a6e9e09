#!/usr/bin/env node
// The command as npm links it. This runs on the system's Node, and starts the program on one that is new enough.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { main, STOP_SIGNALS } from '../problem.js';
import { ensureNode } from './node.js';

await main(async () => {
  const program = fork(new URL('program.js', import.meta.url), process.argv.slice(2), {
    execPath: await ensureNode(),
    // For DNS look-ups, which hold a thread each.
    env: { ...process.env, UV_THREADPOOL_SIZE: '256' },
  });
  for (const signal of STOP_SIGNALS) process.on(signal, () => program.kill(signal));
  const [code] = await once(program, 'exit');
  process.exit(code ?? 1);
});
