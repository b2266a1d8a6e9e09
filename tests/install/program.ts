// A user's program, which is type-checked against the installed package and then run.
import { CloudBrowserUrlDenied, connectBrowser, overHttp } from 'oyster-browser/client';

export async function signIn(url: string, token: string, page: string, password: string): Promise<string> {
  const browser = await connectBrowser(overHttp({ url, token: () => token }));
  const owner = { teamId: 'local', agentId: 'agent', sessionId: 'session' };
  const { leaseId } = await browser.call(owner, { kind: 'open', url: page });
  await browser.call(owner, { kind: 'fill', leaseId, selector: '[name=user]', value: 'ines' });
  await browser.call(owner, { kind: 'fill', leaseId, selector: '[name=password]', value: password });
  await browser.call(owner, { kind: 'click', leaseId, selector: 'button', observe: true });
  const { tree } = await browser.call(owner, { kind: 'snapshot', leaseId });
  const refusal = await browser.call(owner, { kind: 'navigate', leaseId, url }).catch((error: unknown) => error);
  await browser.call(owner, { kind: 'close', leaseId });
  return `${tree}\n${refusal instanceof CloudBrowserUrlDenied && refusal.reason}`;
}

// @ts-expect-error The types are real, and not `any`.
export const typo = () => overHttp({ uri: '' });
