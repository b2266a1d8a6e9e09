import { startStandIn } from './stand-in.js';

const METER_STEPS = ['hold', 'start', 'settle', 'release'];

/** Stands in for a Hub: its meter, and where events and notices go. */
export async function startHub() {
  /** @type {{step: string, executionId: string, owner: any, kind: string, maxMs: number, usedMs?: number}[]} */
  const meter = [];
  /** @type {any[]} */
  const events = [];
  /** @type {any[]} */
  const notices = [];
  /** Teams whose holds and starts are answered 402. */
  const broke = new Set();

  const server = await startStandIn('hub-token', ({ path, body }) => {
    const step = path.slice(1);
    if (step === 'event') events.push(body);
    else if (step === 'notice') notices.push(body);
    else if (!METER_STEPS.includes(step)) return { status: 404 };
    else if (['hold', 'start'].includes(step) && broke.has(body.owner.teamId)) return { status: 402 };
    else meter.push({ step, ...body });
    return {};
  });

  return {
    ...server,
    meter,
    events,
    notices,
    broke,
    /**
     * The steps that took effect for each of a team's executions, in order, with immediate repeats left out.
     * @param {string} teamId
     */
    steps(teamId) {
      const ofTeam = meter.filter(({ owner }) => owner.teamId === teamId);
      return [...Map.groupBy(ofTeam, ({ executionId }) => executionId).values()].map((heard) =>
        heard.map(({ step }) => step).filter((step, index, steps) => step !== steps[index - 1]),
      );
    },
    settings: { OYSTER_METER: 'hub', OYSTER_HUB_URL: server.url, OYSTER_HUB_TOKEN: server.token },
  };
}
