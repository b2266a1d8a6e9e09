// What the lease tests share: a page to work on, and ways to audit a team.
import assert from 'node:assert/strict';
import { connectCdp, until } from '../support/index.js';

/** The field is at FIELD and the button at BUTTON. */
export const DESK = `<!doctype html><title>Desk</title>
<body style="height: 3000px; margin: 0" onscroll="depth.textContent = 'Scrolled ' + scrollY">
<input aria-label="Note" style="position: fixed; left: 0; top: 0; width: 200px; height: 50px"
  onkeydown="if (event.key === 'Enter') sent.textContent = 'Sent ' + this.value">
<button style="position: fixed; left: 0; top: 100px; width: 200px; height: 50px"
  onclick="count.textContent = 'Pressed ' + ++window.presses">Press</button>
<div style="position: fixed; left: 300px"><p id="count">Pressed 0</p><p id="sent"></p><p id="depth"></p></div>
<script>window.presses = 0</script>`;
export const FIELD = { x: 100, y: 25 };
export const BUTTON = { x: 100, y: 125 };

export const treeOf = async (lease) => (await lease.call({ kind: 'snapshot' })).tree;
export const statusOf = (lease) => lease.call({ kind: 'status' });

/** Compares only the fields that `expected` has. */
export const assertHas = (actual, expected) => assert.partialDeepStrictEqual(actual, expected);

export async function allExecutions(stack, teamId) {
  const executions = [];
  for (let cursor = ''; cursor !== undefined;) {
    const page = await stack.usage(teamId, cursor && `?cursor=${encodeURIComponent(cursor)}`);
    executions.push(...page.executions);
    cursor = page.cursor ?? undefined;
  }
  return executions;
}

/** Waits until a team has no slot and no hold, checks that its books add up, and gives its executions. */
export async function closedBooks(stack, teamId, patience) {
  await until(
    async () => (await stack.leases(teamId)).length === 0 && (await stack.usage(teamId)).heldMs === 0,
    patience,
  );
  const executions = await allExecutions(stack, teamId);
  let billed = 0;
  for (const { state, usedMs, maxMs } of executions) {
    assert.match(state, /^(settled|released)$/);
    assert.ok(state === 'settled' ? usedMs >= 0 && usedMs <= maxMs : !usedMs, `${state} with ${usedMs} of ${maxMs} ms`);
    billed += usedMs ?? 0;
  }
  assert.equal((await stack.usage(teamId)).settledMs, billed);
  return executions;
}

export const statesOf = async (stack, teamId) => (await closedBooks(stack, teamId)).map(({ state }) => state);

/** Waits until the Hub has heard each of a team's executions end, and gives the steps of each. */
export function hubSteps(stack, teamId, count = 1) {
  return until(() => {
    const all = stack.hub.steps(teamId);
    return all.length >= count && all.every((steps) => /settle|release/.test(steps.at(-1))) && all;
  });
}

/** How many browsers or contexts the provider has out. */
export async function browsersOut(stack) {
  if (stack.browserRun) return stack.browserRun.live().length;
  if (stack.provider === 'binding') {
    const { BROWSER } = await stack.miniflare.getBindings();
    return (await (await BROWSER.fetch('https://browser/v1/sessions')).json()).sessions.length;
  }
  if (stack.box) {
    const headers = { authorization: `Bearer ${stack.settings.OYSTER_BOX_KEY}` };
    return (await (await fetch(`${stack.box.url}/devtools/session`, { headers })).json()).length;
  }
  const cdp = await connectCdp(stack.chromium.endpoint);
  return (await cdp.send('Target.getBrowserContexts').finally(cdp.close)).browserContextIds.length;
}

export const noBrowserLeft = (stack, patience) => until(async () => (await browsersOut(stack)) === 0, patience);
