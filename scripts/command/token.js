import { Problem } from '../problem.js';
import { readSettings } from '../serve/settings.js';
import { State } from '../serve/state.js';
import { DAY_SECONDS, LOCAL_CALLERS, mint } from '../serve/tokens.js';

/**
 * @param {keyof typeof LOCAL_CALLERS} role
 * @param {{days: number}} options The rest are claims.
 */
export function printToken(role, { days, ...claims }) {
  const caller = LOCAL_CALLERS[role];
  // An admin's token with a team in it would look narrower than it is.
  const stray = Object.keys(claims).find((name) => (role === 'agent' ? name === 'memberId' : !(name in caller)));
  if (stray) throw new Problem(`A token for the role ${role} has no ${stray}. Leave that option out.`);

  const { OYSTER_SECRET, OYSTER_STATE_DIR } = readSettings(process.env);
  const secret = OYSTER_SECRET ?? new State(OYSTER_STATE_DIR).secretInUse();
  console.log(mint(secret, { ...caller, ...claims }, Math.ceil(days * DAY_SECONDS)));
}
