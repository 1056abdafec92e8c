/** The server's codes, and two of the client's own: `unavailable` (no answer came) and `closed`. */
export type ErrorCode =
  | 'invalid_argument'
  | 'unsupported'
  | 'wrong_type'
  | 'unroutable'
  | 'quota_exceeded'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'history_unavailable'
  | 'request_too_large'
  | 'response_too_large'
  | 'overloaded'
  | 'storage_error'
  | 'internal'
  | 'unavailable'
  | 'closed'
  | (string & {}); // A newer server may have more.

export class SkerryError extends Error {
  override readonly name = 'SkerryError';
  readonly code: ErrorCode;
  /** True if the write may have taken effect, or still may. Otherwise nothing was changed. */
  readonly outcomeUnknown: boolean;
  /** Repeating the write with this `requestId` settles an unknown outcome. */
  readonly requestId: string | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    details: { outcomeUnknown?: boolean; requestId?: string; cause?: unknown } = {},
  ) {
    super(message, details.cause === undefined ? {} : { cause: details.cause });
    this.code = code;
    this.outcomeUnknown = details.outcomeUnknown ?? false;
    this.requestId = details.requestId;
  }
}

export const invalid = (message: string) => new SkerryError('invalid_argument', message);

export const clientClosed = () => new SkerryError('closed', 'the client is closed');

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is SkerryError =>
  error instanceof SkerryError && codes.includes(error.code);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Where a failure goes when no promise can carry it and the application gave no `onError`. */
export const logError = (error: unknown) => console.error('skerry-client:', error);

export const unreachable = (cause: unknown) =>
  new SkerryError('unavailable', `the server cannot be reached: ${messageOf(cause)}`, { cause });

/** Wraps an application's callback, so that what it throws or rejects with goes to `report` and disturbs nothing. */
export function guarded<Args extends unknown[]>(
  callback: ((...args: Args) => unknown) | undefined,
  report: (error: unknown) => void = logError,
): (...args: Args) => void {
  return (...args) => {
    try {
      const outcome = callback?.(...args);
      if (outcome instanceof Promise) outcome.catch(report);
    } catch (error) {
      report(error);
    }
  };
}
