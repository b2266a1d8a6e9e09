export const ROUTES = ['image', 'frame', 'fetch', 'beacon', 'inner', 'worker', 'shared', 'service', 'popup'];

/** A page that tries to reach `origin` by every route when its button is clicked, and tells the site of each try. */
export function reaching(site, origin) {
  const mark = site.page('');
  const attempt = (route) =>
    `fetch('${origin}/${route}', {mode: 'no-cors'}).catch(() => {}).then(() => fetch('${new URL(mark).pathname}?${route}'))`;
  const script = (route) => site.route(`${new URL(mark).pathname}-${route}.js`, attempt(route));
  const inner = site.crossSite(site.page(`<script>${attempt('inner')}</script>`));
  const url = site.page(`<button>Go</button><script>document.querySelector('button').onclick = () => {
    const add = (tag, src) => document.body.append(Object.assign(document.createElement(tag), {src}));
    add('img', '${origin}/image');
    add('iframe', '${origin}/frame');
    add('iframe', '${inner}');
    navigator.sendBeacon('${origin}/beacon');
    ${attempt('fetch')};
    new Worker('${script('worker')}');
    new SharedWorker('${script('shared')}');
    navigator.serviceWorker.register('${script('service')}', {scope: '/unused'});
    open('${origin}/popup');
  }</script>`);
  return { url, tried: () => site.hits(new URL(mark).pathname).length >= 5 };
}
