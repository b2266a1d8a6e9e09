import assert from 'node:assert/strict';
import { test } from 'node:test';
import { requireNode } from '../../scripts/node.js';

test('an old Node is told which one is needed', () => {
  assert.throws(() => requireNode('24.24.0'), /needs Node 26 or later, .* is 24\.24\.0/);
  for (const version of ['26.0.0', '100.1.0']) requireNode(version);
});
