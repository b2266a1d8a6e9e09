#!/usr/bin/env node
// The command as npm links it. The program is its child, and so can still clean up if this is killed.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { requireNode } from '../node.js';
import { main, STOP_SIGNALS } from '../problem.js';

await main(async () => {
  requireNode();
  const program = fork(new URL('program.js', import.meta.url), process.argv.slice(2), {
    // For DNS look-ups, which hold a thread each.
    env: { ...process.env, UV_THREADPOOL_SIZE: '256' },
  });
  for (const signal of STOP_SIGNALS) process.on(signal, () => program.kill(signal));
  const [code] = await once(program, 'exit');
  process.exit(code ?? 1);
});
