// npm start
import { prepare } from './build/prepare.js';
import { main } from './problem.js';
import { serveAloud } from './serve/serve.js';
import { needs } from './serve/settings.js';

await main(() => serveAloud((settings) => prepare(needs(settings))));
