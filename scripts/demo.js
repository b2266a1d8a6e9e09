// npm run demo: `npm start`, with a small site on this machine that its browsers may reach.
import { createServer } from 'node:http';
import { main, Problem } from './problem.js';
import { listen } from './serve/loopback.js';

const port = Number(process.env.DEMO_PORT ?? 8790);

const SITE = `<!doctype html>
<title>Tide tables</title>
<h1>Tide tables</h1>
<form onsubmit="event.preventDefault(); tide.value = 'High water at ' + town.value + ' is at 06:12.'">
  <label>Town <input id="town"></label>
  <button>Look up</button>
</form>
<output id="tide"></output>`;

await main(async () => {
  const site = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(SITE));
  await listen(site, port).catch((error) => {
    throw new Problem(`The sample site cannot listen (${error.message}). Set DEMO_PORT to another port.`);
  });
  process.env.OYSTER_ALLOW_PRIVATE = [`127.0.0.1:${port}`, process.env.OYSTER_ALLOW_PRIVATE].filter(Boolean).join();
  await import('./start.js');
  console.log(`The sample site is at http://127.0.0.1:${port}/`);
});
