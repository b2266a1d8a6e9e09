// npm start
import { prepare } from './build/prepare.js';
import { main } from './problem.js';
import { claim, serve } from './serve/serve.js';
import { needs, readSettings } from './serve/settings.js';

await main(async () => {
  const settings = readSettings(process.env);
  const state = await claim(settings);
  await prepare(needs(settings));
  await serve(settings, state);
});
