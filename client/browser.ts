import { effects } from '../dist/client/catalog.ts';
import type { BrowserMemberAction, CloseResult, OperationTable } from '../dist/client/types.ts';
import * as routes from '../src/worker/routes.js';
import {
  CloudBrowserTimeout,
  CloudBrowserUpstreamError,
  InvalidInput,
  OysterFailure,
  failureFrom,
} from './failures.ts';
import type { Agent, Caller, Route, Transport, Upload } from './transport.ts';

export type BinaryResult = Readonly<{ leaseId: string; bytes: Uint8Array; contentType: string }>;
export type CloudBrowserAck = Readonly<{ leaseId: string }>;
export type CloudBrowserClosed = CloseResult;

type Operations = OperationTable<BinaryResult>;
export type OperationKind = keyof Operations;
export type CloudBrowserOperation<K extends OperationKind = OperationKind> = Operations[K]['operation'];
export type CloudBrowserOperationResult<K extends OperationKind = OperationKind> = Operations[K]['result'];

/** The part of a `Browser` that an agent may use. */
export type AgentBrowserDoor = Readonly<{
  call: (owner: Agent, operation: CloudBrowserOperation, signal: AbortSignal) => Promise<CloudBrowserOperationResult>;
  handoff: (owner: Agent, leaseId: string, reason?: string) => Promise<unknown>;
  upload?: Browser['upload'];
}>;

export type Browser = Readonly<{
  quickReads: boolean;
  extract: boolean;
  call: <K extends OperationKind>(
    owner: Agent,
    operation: { kind: K } & CloudBrowserOperation,
    signal?: AbortSignal,
  ) => Promise<CloudBrowserOperationResult<K>>;
  /** Like `call`, but leaves the body unread, so that a large file can be streamed. */
  stream: (owner: Agent, operation: CloudBrowserOperation, signal?: AbortSignal) => Promise<Response>;
  /** `link` leads a member to the lease in the console. */
  handoff: (owner: Agent, leaseId: string, reason?: string) => Promise<{ leaseId: string; link?: string }>;
  /** Gives the lease a file, for the `upload` operation to name by its id. */
  upload: (
    owner: Agent,
    leaseId: string,
    file: Upload,
    signal?: AbortSignal,
  ) => Promise<{ fileId: string; bytes: number }>;
  member: (
    teamId: string,
    leaseId: string,
    action: BrowserMemberAction,
    signal?: AbortSignal,
    memberId?: string,
  ) => Promise<BinaryResult | null>;
  /** Any other /v1 route, such as a team's usage or settings. */
  request: (caller: Caller, method: string, path: string, body?: object) => Promise<unknown>;
}>;

/** A page chooses a download's size, and a Worker has 128 MB. */
const MAX_WHOLE_BYTES = 32 << 20;

type Exchange = Readonly<{ op: string; caller: Caller | null; route: Route; signal?: AbortSignal | undefined }>;

/** Asks the Worker once what it offers, and gives its `Browser`. */
export async function connectBrowser(transport: Transport): Promise<Browser> {
  const send = <T>(exchange: Exchange, read: (response: Response) => Promise<T>) => attempt(transport, exchange, read);
  const agent = (owner: Agent): Caller => ({ ...owner, role: 'agent' });
  const calling = (owner: Agent, operation: CloudBrowserOperation, signal?: AbortSignal): Exchange => ({
    op: operation.kind,
    caller: agent(owner),
    route: routes.call(operation),
    signal,
  });
  const features = { op: 'features', caller: null, route: routes.features() };
  const { quickReads, extract } = await send(features, json<{ quickReads: boolean; extract: boolean }>);

  return {
    quickReads,
    extract,
    call: (owner, operation, signal) =>
      send(calling(owner, operation, signal), async (response) => {
        const leaseId = (operation as CloudBrowserAck).leaseId;
        return (await (isFile(response) ? binary(leaseId, response, signal) : response.json())) as never;
      }),
    stream: (owner, operation, signal) => send(calling(owner, operation, signal), async (response) => response),
    handoff: (owner, leaseId, reason) =>
      send({ op: 'handoff', caller: agent(owner), route: routes.handoff(leaseId, reason) }, json<never>),
    upload: (owner, leaseId, file, signal) =>
      send({ op: 'upload', caller: agent(owner), route: routes.upload(leaseId, file), signal }, json<never>),
    member(teamId, leaseId, action, signal, memberId = 'host') {
      const caller = { role: 'member', teamId, memberId } as const;
      return send({ op: action.kind, caller, route: routes.member(leaseId, action), signal }, async (response) =>
        response.status === 204 ? null : binary(leaseId, response, signal),
      );
    },
    request: (caller, method, path, body) =>
      send({ op: 'request', caller, route: body ? routes.json(method, path, body) : { method, path } }, json),
  };
}

/** Whatever goes wrong is thrown as a typed failure. */
async function attempt<T>(
  transport: Transport,
  { op, caller, route, signal }: Exchange,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const began = Date.now();
  let status: number | null = null;
  try {
    signal?.throwIfAborted();
    const response = await transport(caller, route, signal);
    status = response.status;
    if (response.ok) return await read(response);
    const { error } = await json<{ error?: { _tag?: unknown } }>(response);
    throw typeof error?._tag === 'string' ? failureFrom(error as { _tag: string }) : new Error(`status ${status}`);
  } catch (cause) {
    const retryable = route.method === 'GET' || effects[op as OperationKind] === 'reads';
    const advice = { retryable, recovery: retryable ? 'retry' : 'observe' } as const;
    const next = retryable ? 'Try again.' : 'It may still have happened: look before you repeat it.';
    if (signal?.aborted) {
      const message = `${op} was aborted. ${next}`;
      throw new CloudBrowserTimeout({ op, timeoutMs: Date.now() - began, message, cause: signal.reason, ...advice });
    }
    if (cause instanceof OysterFailure) throw cause;
    const message = `${op} got no usable answer from the browser service. ${next}`;
    throw new CloudBrowserUpstreamError({ op, status, message, cause, ...advice });
  }
}

/** A download may itself be JSON, so its type does not tell. */
const isFile = (response: Response): boolean => response.headers.has('content-disposition');

const json = async <T>(response: Response): Promise<T> => (response.status === 204 ? null : await response.json()) as T;

async function binary(leaseId: string, response: Response, signal?: AbortSignal): Promise<BinaryResult> {
  let bytes = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_WHOLE_BYTES) throw new RangeError('too large');
      controller.enqueue(chunk);
    },
  });
  const body = new Response(response.body?.pipeThrough(bounded, signal && { signal }));
  const contentType = response.headers.get('content-type') ?? 'application/octet-stream';
  const whole = await body.arrayBuffer().catch((cause: unknown) => {
    if (bytes <= MAX_WHOLE_BYTES) throw cause;
    const message = `The file is over ${MAX_WHOLE_BYTES} bytes, too large to hold in memory. The host must stream it.`;
    throw new InvalidInput({ message });
  });
  return { leaseId, bytes: new Uint8Array(whole), contentType };
}
