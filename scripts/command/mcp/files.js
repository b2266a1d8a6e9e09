// Gives the tools a `path`: `upload` reads from it, and the tools that give a file save to it.
import { basename } from 'node:path';
import { Readable } from 'node:stream';
import mime from 'mime';
import { Problem } from '../../problem.js';

/**
 * @import { Folders } from './folders.js'
 * @import { Message, Service } from './service.js'
 * @typedef {Record<string, any>} Fields
 */

const SAVERS = ['browser_download', 'browser_pdf', 'browser_screenshot'];

/**
 * @param {Service} service
 * @param {Folders} folders
 * @returns {(message: Message, signal: AbortSignal) => Promise<Message | undefined>}
 */
export function withFiles(service, folders) {
  return async (message, signal) => {
    if (message.method === 'tools/call' && message.id !== undefined && message.params?.arguments instanceof Object) {
      return callTool({ service, folders, signal }, message).catch((error) => failed(message, error));
    }
    const reply = await service.mcp(message, signal);
    if (folders.roots.length > 0)
      reply?.result?.tools?.forEach((/** @type {Fields} */ tool) => describe(tool, folders));
    return reply;
  };
}

/** @typedef {{service: Service, folders: Folders, signal: AbortSignal}} Call */

/**
 * @param {Fields} tool
 * @param {Folders} folders
 */
function describe(tool, { roots }) {
  const where = `in ${roots.join(' or ')}`;
  const { properties } = tool.inputSchema;
  if (tool.name === 'browser_upload') {
    tool.description += ` Or {path}, of a file ${where}.`;
    properties.files.items.properties.path = { type: 'string' };
  } else if (SAVERS.includes(tool.name)) {
    properties.path = { type: 'string', description: `Save it as this new file, ${where}.` };
    Object.assign(tool.annotations, { readOnlyHint: false, idempotentHint: false });
  }
}

/**
 * @param {Call} call
 * @param {Message} message
 */
async function callTool(call, message) {
  const { name, arguments: fields } = message.params;
  if (name === 'browser_upload') await shelveFiles(call, fields.leaseId, fields);
  if (name === 'browser_batch') {
    for (const step of objectsIn(fields, 'steps')) await shelveFiles(call, fields.leaseId, step);
  }
  const path = SAVERS.includes(name) && takePath(fields);
  return path ? save(call, message, path) : call.service.mcp(message, call.signal);
}

/**
 * Sends the lease each file that is named by a path, and names it by its id instead.
 * @param {Call} call
 * @param {unknown} leaseId
 * @param {Fields} upload
 */
async function shelveFiles({ service, folders, signal }, leaseId, upload) {
  for (const entry of objectsIn(upload, 'files')) {
    const path = takePath(entry);
    if (!path) continue;
    if (entry.base64 || entry.fileId || entry.downloadId)
      throw new Problem('Give a file a `path` and no other source.');
    if (!/^\w+$/.test(String(leaseId ?? '').trim())) throw new Problem('Give the `leaseId` from browser_open.');
    const { file, bytes } = await folders.open(path);
    await using body = file.createReadStream();
    const name = entry.name || basename(path);
    const type = entry.contentType || mime.getType(name) || 'application/octet-stream';
    const route = `/v1/leases/${String(leaseId).trim()}/files?name=${encodeURIComponent(name)}`;
    const headers = { 'content-type': type, 'content-length': String(bytes) };
    const { fileId } = await service.ask(route, { body, headers, signal });
    Object.assign(entry, { fileId, name: null, contentType: null });
  }
}

/**
 * @param {Call} call
 * @param {Message} message
 * @param {string} path
 */
async function save({ service, folders, signal }, message, path) {
  const { name, arguments: fields } = message.params;
  if (name === 'browser_download' && !String(fields.downloadId ?? '').trim()) {
    throw new Problem('`path` needs a `downloadId`. Call with neither to list the downloads.');
  }
  const saved = await folders.create(path, async () => {
    const { result, error } = /** @type {Message} */ (await service.mcp(message, signal));
    if (error || result.isError) throw new Problem(error?.message ?? result.content[0].text);
    const [{ data, text }] = result.content;
    if (data) return Readable.from(Buffer.from(data, 'base64'));
    return service.read(new URL(text.split('\nurl: ').at(-1)).pathname, { signal });
  });
  return said(message, `Saved ${saved.bytes} bytes.\npath: ${saved.path}`);
}

/**
 * As for any optional field, a blank counts as absent.
 * @param {Fields} fields
 */
function takePath(fields) {
  const path = fields.path ?? '';
  if (typeof path !== 'string') throw new Problem('`path` must be a string.');
  delete fields.path;
  return path.trim();
}

/**
 * The objects in a list, which a model may have wrapped in quotes.
 * @param {Fields} fields
 * @param {string} name
 * @returns {Fields[]}
 */
function objectsIn(fields, name) {
  try {
    if (typeof fields[name] === 'string') fields[name] = JSON.parse(fields[name]);
    return fields[name].filter((/** @type {unknown} */ item) => item instanceof Object);
  } catch {
    // It is no list, and the Worker will say so.
    return [];
  }
}

/** @type {(request: Message, error: Error) => Message} */
const failed = (request, error) => said(request, error.message, { isError: true });

/** @type {(request: Message, text: string, more?: Fields) => Message} */
const said = ({ id }, text, more) => ({
  jsonrpc: '2.0',
  id,
  result: { content: [{ type: 'text', text }], resultType: 'complete', ...more },
});
