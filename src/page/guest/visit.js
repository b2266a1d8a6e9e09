// Runs first in our world of a tab that is the host's. Scripts outlast the lease, so they must leave its clipboard alone.
Object.assign(globalThis, { oysterVisits: true });
performance.addEventListener('oyster-divert', (event) => event.preventDefault());
