// Each action is described once, against a Runner: one sends it now, the other makes it a step of a transaction.

export type Mode = 'now' | 'step';

/** A command that runs when its transaction does, and gives an `R`. */
export interface Step<R> {
  readonly action: string;
  readonly payload: object;
  readonly read: (result: never) => R;
}

export type Outcome<M extends Mode, R> = M extends 'now' ? Promise<R> : Step<R>;

export interface Reading<Raw, R> {
  /** Turns the server's result into the caller's. */
  read?: (result: Raw) => R;
  /** The result in place of a `not_found` error. In a transaction that error still undoes everything. */
  missing?: R;
  /** For work that takes as long as its data is large. */
  timeoutMs?: number;
}

export interface Runner<M extends Mode> {
  run<R, Raw = R>(action: string, payload: object, reading?: Reading<Raw, R>): Outcome<M, R>;
}

/** For a result of which the caller needs one member. */
export const member = <Name extends string, R>(name: Name): Reading<Record<Name, R>, R> => ({
  read: (result) => result[name],
});

/** For a result that says nothing beyond success. */
export const NOTHING: Reading<unknown, void> = { read: () => undefined };
