// `cloudBrowser`: the generated catalog, joined to a host's callbacks.
import * as z from 'zod';
import { cloudBrowser, computerPath } from '../dist/client/catalog.ts';
import type { ComputerPath } from '../dist/client/types.ts';
import type { AgentBrowserDoor, BinaryResult, CloudBrowserOperation } from './browser.ts';
import { InvalidInput } from './failures.ts';
import { zodSchema } from './schemas.ts';
import type { Agent, Upload } from './transport.ts';

type Fields = Record<string, unknown>;
type Tool = (typeof cloudBrowser.tools)[number];

export type SaveBrowserFile = (
  file: Readonly<ComputerPath & { bytes: Uint8Array; contentType: string }>,
) => Promise<Readonly<ComputerPath & { bytes: number }>>;

/** `name` defaults to the end of the path. */
export type ReadBrowserFile = (place: Readonly<ComputerPath>) => Promise<Omit<Upload, 'name'> & { name?: string }>;

/** What a host gives. An operation whose callback is null is not offered. */
export type CapabilityDeps = Readonly<{
  identity: () => Omit<Agent, 'sessionId'> | null;
  browser: AgentBrowserDoor & { extract?: boolean };
  quickReads: boolean;
  saveFile: SaveBrowserFile | null;
  /** Needs a `browser` that has `upload`. */
  readFile?: ReadBrowserFile | null;
  requestHandoff: ((sessionId: string, reason: string, leaseId: string) => unknown) | null;
}>;

export type CapabilityOperation = Readonly<{
  name: string;
  description: string;
  effect: 'reads' | 'moves' | 'acts';
  inputSchema: object;
  resultSchema: object;
  call: (input: Fields, signal?: AbortSignal) => Promise<Fields>;
}>;

export type CapabilityModule = Readonly<{
  name: string;
  description: string;
  operations: Readonly<Partial<Record<Tool['plain']['name'], CapabilityOperation>>>;
}>;

export type CapabilitySource = Readonly<{
  /** A lease needs a whole owner, so there is no module without an identity and a session. */
  module: (sessionId?: string | null) => CapabilityModule | null;
}>;

const placeSchema = zodSchema<ComputerPath>(computerPath);

export function browserCapabilitySource(deps: CapabilityDeps): CapabilitySource {
  const { browser, quickReads, saveFile, readFile, requestHandoff } = deps;
  const has = { quickReads, extract: browser.extract ?? true, saveFile, requestHandoff };
  return {
    module(sessionId) {
      const identity = deps.identity();
      if (!identity || !sessionId) return null;
      const offered = cloudBrowser.tools.filter(
        ({ needs, plain }) => needs.every((need) => has[need]) && mayUse(identity, plain.name),
      );
      const owner = { ...identity, sessionId };
      const operations = offered.map((tool) => {
        const described = (readFile && browser.upload && tool.withReadFile) || tool.plain;
        const call = (input: Fields, signal = new AbortController().signal) => run(deps, owner, tool, input, signal);
        return [described.name, { ...described, call }];
      });
      const { name, description } = cloudBrowser;
      return { name, description, operations: Object.fromEntries(operations) };
    },
  };
}

async function run(
  deps: CapabilityDeps,
  owner: Agent,
  tool: Tool,
  input: Fields,
  signal: AbortSignal,
): Promise<Fields> {
  const kind = tool.plain.name;
  const given: Fields = { ...tool.defaults, ...withoutNulls(input) };
  if (kind === 'handoff') {
    const { leaseId, reason } = parse(
      kind,
      zodSchema<{ leaseId: string; reason?: string }>(tool.plain.inputSchema),
      given,
    );
    // Paused first, so that nobody is called to a lease that does not exist.
    await deps.browser.handoff(owner, leaseId, reason);
    await deps.requestHandoff?.(owner.sessionId, reason ?? '', leaseId);
    return { leaseId };
  }

  const { computerId, path, ...rest } = given;
  const place = () => parse(kind, placeSchema, { computerId, path });
  if (tool.yields === 'file' || (tool.yields === 'either' && given.downloadId)) place();
  const own = tool.yields === 'json' ? given : rest;
  const fields = await withFileIds(deps, owner, String(given.leaseId), kind, own, signal);
  const operation = (tool.nested ? { kind, input: fields } : { ...fields, kind }) as CloudBrowserOperation;
  const result = await deps.browser.call(owner, operation, signal);
  if (!deps.saveFile || !isBinary(result)) return { ...result };

  const saved = await deps.saveFile({ ...place(), bytes: result.bytes, contentType: result.contentType });
  return { computerId: saved.computerId, path: saved.path, bytes: saved.bytes };
}

/** Gives the lease each file that is named by its place on a Computer, in a batch's steps too. */
async function withFileIds(
  deps: CapabilityDeps,
  owner: Agent,
  leaseId: string,
  kind: unknown,
  fields: Fields,
  signal: AbortSignal,
): Promise<Fields> {
  const { readFile, browser } = deps;
  const list = kind === 'batch' ? 'steps' : 'files';
  const items = (kind === 'batch' || kind === 'upload') && fields[list];
  if (!readFile || !browser.upload || !mayUse(owner, 'upload') || !Array.isArray(items)) return fields;
  const resolved = [];
  // One at a time, so that only one file is in memory.
  for (const item of items) {
    if (kind === 'batch' || (item?.computerId === undefined && item?.path === undefined)) {
      resolved.push(item?.kind === 'upload' ? await withFileIds(deps, owner, leaseId, item.kind, item, signal) : item);
      continue;
    }
    const place = parse('upload', placeSchema, item);
    const { name = place.path.replace(/^.*[\\/]/s, ''), ...file } = await readFile(place);
    const { fileId } = await browser.upload(owner, leaseId, { ...file, name }, signal);
    resolved.push({ fileId });
  }
  return { ...fields, [list]: resolved };
}

function parse<T>(kind: string, schema: z.ZodType<T>, input: unknown): T {
  const { success, data, error } = schema.safeParse(input);
  if (!success) throw new InvalidInput({ message: `Invalid ${kind}: ${z.prettifyError(error)}` });
  return data;
}

const mayUse = ({ tools }: Pick<Agent, 'tools'>, kind: string): boolean =>
  tools?.some((tool) => tool.trim().toLowerCase() === kind) ?? true;

const withoutNulls = (input: Fields): Fields =>
  JSON.parse(JSON.stringify({ ...input }, (_, value) => value ?? undefined));

const isBinary = (result: object): result is BinaryResult => 'bytes' in result && ArrayBuffer.isView(result.bytes);
