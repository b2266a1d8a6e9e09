import { startStandIn } from './stand-in.js';

/** Stands in for an OpenAI-compatible endpoint. It answers `{prompt}` with all that it was told; `fail` can say otherwise. */
export async function startModel() {
  const server = await startStandIn('model-key', ({ path, body }) => {
    if (path !== '/v1/chat/completions') return { status: 404 };
    const prompt = body.messages.map((/** @type {{content: string}} */ { content }) => content).join('\n');
    return { body: completion(JSON.stringify({ prompt })) };
  });
  const settings = { OYSTER_AI_URL: `${server.url}/v1`, OYSTER_AI_KEY: server.token, OYSTER_AI_MODEL: 'stand-in' };
  return { ...server, settings };
}

/** @param {string} content */
export function completion(content) {
  return {
    object: 'chat.completion',
    choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content } }],
  };
}
