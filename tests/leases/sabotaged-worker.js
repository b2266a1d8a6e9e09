// The built Worker, unchanged, in an isolate whose builtins a request can break.
import worker from './index.js';

export * from './index.js';

const BUILTINS = { 'crypto.getRandomValues': [crypto, 'getRandomValues'], 'Date.now': [Date, 'now'] };

export default {
  fetch(request, env, context) {
    const [owner, name] = BUILTINS[request.headers.get('break')] ?? [{}, ''];
    owner[name] = () => {
      throw new Error('broken on purpose');
    };
    return worker.fetch(request, env, context);
  },
};
