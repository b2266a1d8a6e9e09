import { fetch, initSync } from './build/oyster_metered.js';
import module from './build/oyster_metered_bg.wasm';

initSync({ module });

export { Gate, Lease, Team } from './build/oyster_metered.js';
export default { fetch };
