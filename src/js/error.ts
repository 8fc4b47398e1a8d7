/** The kinds of failure. The names are stable. */
export type ErrorCode =
  | 'invalid-argument'
  | 'invalid-dimensions'
  | 'dtype-mismatch'
  | 'out-of-bounds'
  | 'limit-exceeded'
  | 'disposed'
  | 'out-of-memory'
  | 'shader'
  | 'gpu'
  | 'device-lost'
  | 'unsupported'
  | 'internal';

/** Every failure of restride. The message holds the offending values. */
export class RestrideError extends Error {
  override readonly name = 'RestrideError';

  static {
    Object.defineProperty(this, 'name', { value: 'RestrideError' });
  }

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}
