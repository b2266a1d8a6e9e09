// Runs the client inside workerd, over a service binding, on behalf of a test.
import * as oyster from '../../client/index.ts';

async function* failing(bytes) {
  yield new Uint8Array(bytes);
  await scheduler.wait(20);
  throw new Error('The source failed.');
}

function decode(_, value) {
  if (value?.failsAfter) return ReadableStream.from(failing(value.failsAfter));
  if (value?.octets) return new Blob([new Uint8Array(value.octets)]).stream();
  if (!value?.gate) return value;
  const controller = new AbortController();
  fetch(value.gate).then(() => controller.abort());
  return controller.signal;
}

const answer = (value) =>
  new Response(JSON.stringify(value, (_, inner) => (inner instanceof Uint8Array ? { octets: [...inner] } : inner)));

export default {
  async fetch(request, env) {
    const { method, args } = JSON.parse(await request.text(), decode);
    const browser = await oyster.connectBrowser(oyster.overBinding(env.OYSTER));
    const methods = {
      ...browser,
      features: () => browser,
      async direct(name, ...rest) {
        const response = await env.OYSTER[name](...rest);
        return { status: response.status, text: await response.text() };
      },
    };
    try {
      return answer({ result: await methods[method](...args.map((arg) => arg ?? undefined)) });
    } catch (error) {
      const [thrown] = Object.entries(oyster).find(([, exported]) => exported === error.constructor);
      return answer({ thrown, fields: { ...error, message: error.message } });
    }
  },
};
