import assert from 'node:assert/strict';

/** The ref on the line that names `name`. */
export function refOf(text, name) {
  const ref = new RegExp(`"${name}"[^[\\n]*\\[(\\w+)\\]`).exec(text)?.[1];
  assert.ok(ref, `no ref for "${name}" in:\n${text}`);
  return ref;
}

export const treeOf = async (lease, fields) => (await lease.call({ kind: 'snapshot', ...fields })).tree;
export const tabsOf = async (lease) => (await lease.call({ kind: 'tabs', action: 'list' })).tabs;
export const click = (lease, selector, fields) => lease.call({ kind: 'click', selector, observe: true, ...fields });
export const eventOf = (result, kind) => result.events?.find((event) => event.kind === kind);

export const redirectTo = (location) => (_, response) => response.writeHead(302, { location }).end();
export const never = () => {};
export const sizeOf = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];
