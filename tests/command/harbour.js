// A small site with articles, a login, a form, a report to download and a desk that takes files.
import { randomUUID } from 'node:crypto';
import { startSite } from '../support/index.js';

export const PASSWORD = 'low tide at noon';
export const BOATS = { Puffin: 31, Gannet: 58, Skua: 44 };
export const REPORT = 'boat,fare\nPuffin,£12\nGannet,£19\n';

const page = (title, body) => `<!doctype html><title>${title}</title><main><h1>${title}</h1>${body}</main>`;

export async function startHarbour() {
  const site = await startSite();
  const session = `session=${randomUUID()}`;
  const bookings = [];
  const received = [];
  const html = (response, text) => response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(text);
  const redirect = (response, location, headers) => response.writeHead(303, { location, ...headers }).end();
  const formOf = ({ headers }, body) => new Response(body, { headers }).formData();

  const listed = (names) => names.map((name) => `<p><a href="/boats/${name}">${name}</a>`).join('');
  const [first, second, ...rest] = Object.keys(BOATS);
  site.route('/fleet', page('Fleet', `${listed([first, second])}<p><a href="/fleet/2">Next</a>`));
  site.route('/fleet/2', page('Fleet, continued', listed(rest)));
  for (const [name, metres] of Object.entries(BOATS)) {
    site.route(`/boats/${name}`, page(name, `<p>She is <b>${metres} metres</b> long.`));
  }

  site.route('/login', async (request, response, body) => {
    const form = request.method === 'POST' && (await formOf(request, body));
    if (form && form.get('user') === 'ines' && form.get('password') === PASSWORD) {
      return redirect(response, '/book', { 'set-cookie': `${session}; HttpOnly` });
    }
    const fields = '<label>User <input name=user></label><label>Password <input name=password type=password></label>';
    html(response, page('Sign in', `<form method=post>${fields}<button>Sign in</button></form>`));
  });
  site.route('/book', async (request, response, body) => {
    if (request.headers.cookie !== session) return redirect(response, '/login');
    if (request.method === 'POST') {
      bookings.push(Object.fromEntries(await formOf(request, body)));
      return html(response, page('Booked', `<p>Your booking is number ${bookings.length}.`));
    }
    const form = `<form method=post>
      <label>Boat <select name=boat>${Object.keys(BOATS).map((name) => `<option>${name}`)}</select></label>
      <label>Day <input name=day type=date required></label>
      <label><input name=bicycle type=checkbox> Bicycle</label>
      <button>Book</button></form>`;
    html(response, page('Book a crossing', form));
  });

  site.route('/reports', page('Reports', '<a href="/fares.csv">Fares</a>'));
  site.route('/fares.csv', (_, response) =>
    response.writeHead(200, { 'content-type': 'text/csv', 'content-disposition': 'attachment' }).end(REPORT),
  );
  site.route('/desk', async (request, response, body) => {
    if (request.method === 'POST') {
      const file = (await formOf(request, body)).get('file');
      received.push({ name: file.name, type: file.type, bytes: Buffer.from(await file.bytes()) });
      return html(response, page('Received', `<p>Thank you for ${file.name}.`));
    }
    const field = '<label>Document <input name=file type=file></label>';
    html(response, page('Desk', `<form method=post enctype=multipart/form-data>${field}<button>Send</button></form>`));
  });

  return { ...site, bookings, received, settings: { OYSTER_ALLOW_PRIVATE: site.hosts.join() } };
}
