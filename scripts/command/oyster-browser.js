#!/usr/bin/env node
// The command as npm links it. It makes way for the program, as Node's threads can be set only before it starts.
import { join } from 'node:path';
import { requireNode } from '../node.js';
import { main, Problem } from '../problem.js';

await main(() => {
  requireNode();
  const words = [process.execPath, join(import.meta.dirname, 'program.js'), ...process.argv.slice(2)];
  // For DNS look-ups, which hold a thread each.
  if (!process.execve) throw new Problem('This runs on Linux and macOS. On Windows, use WSL.');
  process.execve(process.execPath, words, { ...process.env, UV_THREADPOOL_SIZE: '256' });
});
