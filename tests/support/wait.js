import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls until `check` gives something truthy without throwing, and gives that. The limit only ends a failing test.
 * @template T
 * @param {() => T | Promise<T>} check
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(check, { timeoutMs = Number(process.env.TEST_PATIENCE_MS ?? 60_000), everyMs = 50 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Never came true: ${check}`, { cause });
    await sleep(everyMs);
  }
}
