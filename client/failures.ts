import type { FailureCause, Recovery } from '../dist/client/types.ts';

type Tag = FailureCause['_tag'];
type FieldsOf<T extends Tag> = Omit<Extract<FailureCause, { _tag: T }>, '_tag'>;
type Advice = Readonly<{ message?: string; retryable?: boolean; recovery?: Recovery; cause?: unknown }>;

/** The base of every failure that the client throws. `message` says what to do next. */
export class OysterFailure<T extends string = string> extends Error {
  readonly _tag: T;
  /** Whether the same call, unchanged, is safe to repeat and may then succeed. */
  readonly retryable: boolean;
  readonly recovery: Recovery;

  constructor(tag: T, { message = tag, retryable = false, recovery = 'none', cause, ...fields }: Advice) {
    super(message, cause === undefined ? undefined : { cause });
    Object.assign(this, fields);
    this.name = this._tag = tag;
    this.retryable = retryable;
    this.recovery = recovery;
  }
}

type FailureClass<T extends Tag> = new (fields: FieldsOf<T> & Advice) => OysterFailure<T> & Readonly<FieldsOf<T>>;

function tagged<T extends Tag>(tag: T): FailureClass<T> {
  return class extends OysterFailure<T> {
    constructor(fields: Advice) {
      super(tag, fields);
    }
  } as unknown as FailureClass<T>;
}

export class CloudBrowserUrlDenied extends tagged('CloudBrowserUrlDenied') {}
export class CloudBrowserUpstreamError extends tagged('CloudBrowserUpstreamError') {}
export class CloudBrowserTimeout extends tagged('CloudBrowserTimeout') {}
export class CloudBrowserLeaseNotFound extends tagged('CloudBrowserLeaseNotFound') {}
export class CloudBrowserLeasePaused extends tagged('CloudBrowserLeasePaused') {}
export class CloudBrowserCapacityExceeded extends tagged('CloudBrowserCapacityExceeded') {}
export class CloudBrowserCreditDenied extends tagged('CloudBrowserCreditDenied') {}
export class CloudBrowserUnavailable extends tagged('CloudBrowserUnavailable') {}
export class CloudBrowserActionFailed extends tagged('CloudBrowserActionFailed') {}
export class PreconditionFailed extends tagged('PreconditionFailed') {}
export class InvalidInput extends tagged('InvalidInput') {}
export class Unauthorized extends tagged('Unauthorized') {}

// A tag that is added in Rust fails the type check until it has a class here.
const classes = {
  CloudBrowserUrlDenied,
  CloudBrowserUpstreamError,
  CloudBrowserTimeout,
  CloudBrowserLeaseNotFound,
  CloudBrowserLeasePaused,
  CloudBrowserCapacityExceeded,
  CloudBrowserCreditDenied,
  CloudBrowserUnavailable,
  CloudBrowserActionFailed,
  PreconditionFailed,
  InvalidInput,
  Unauthorized,
} satisfies Record<Tag, unknown>;

export type CloudBrowserFailure = InstanceType<(typeof classes)[Tag]>;

/** Rebuilds a failure from the `error` of an answer. One that a newer Worker has added keeps its tag and fields. */
export function failureFrom({ _tag, ...fields }: { _tag: string } & Advice): OysterFailure {
  return Object.hasOwn(classes, _tag) ? new classes[_tag as Tag](fields as never) : new OysterFailure(_tag, fields);
}
