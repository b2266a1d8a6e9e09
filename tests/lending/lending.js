import { tabsOf } from '../browsing/pages.js';

/** Shares a lease with an agent of the owner's team, and gives that agent's calls on it. */
export async function lend(stack, { teamId }, lease, agentId, tabs, claims) {
  const borrower = stack.agent({ teamId, agentId, ...claims });
  await lease.call({ kind: 'share', agentId, sessionId: borrower.sessionId, tabs });
  return borrower.lease(lease.leaseId);
}

export const tabs = (lease, action, fields) => lease.call({ kind: 'tabs', action, ...fields });

/** The caller's tabs, with a star on the selected one: `t1* t2`. */
export const idsOf = async (lease) =>
  (await tabsOf(lease)).map(({ tabId, selected }) => tabId + (selected ? '*' : '')).join(' ');

export const attachment = (text) => (_, response) => response.setHeader('content-disposition', 'attachment').end(text);

/** Sets a cookie that no script can read. */
export const SIGN_IN = (_, response) =>
  response
    .writeHead(200, { 'content-type': 'text/html', 'set-cookie': 'user=ines; HttpOnly; Path=/' })
    .end('<script>localStorage.token = "token of " + location.hostname</script>Welcome');

export const ACCOUNT = ({ headers }, response) =>
  response
    .writeHead(200, { 'content-type': 'text/html' })
    .end(
      `<title>Account</title><body>${headers.cookie ?? 'Nobody'} with <script>document.body.append(localStorage.token)</script>`,
    );
