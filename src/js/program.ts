// Calls that are recorded once and run many times.

import { atMost, finished, gpuObject } from './check.js';
import { DISPOSE, Inside, nameClass } from './handle.js';
import { unlessPanicked } from './panic.js';
import type { Owner, Session } from './session.js';

/** @internal */
export const programs = new Inside<{ session: Session; owner: Owner }>('a program');

/** The calls that a function made, ready to run any number of times. Each run reads its tensors as they are then. */
export class Program<Result = unknown> {
  /** What the function returned. Its tensors are the program's, and hold the results of the last run. */
  readonly result: Result;

  /** @internal */
  constructor(session: Session, work: () => Result) {
    session.engine.beginProgram();
    // The program frees what the function makes, so no scope around it may.
    session.scopes.push([]);
    const owner: Owner = { id: -1, uses: (session.recorded = new Set()) };
    try {
      try {
        this.result = finished(work(), 'record');
      } finally {
        session.recorded = undefined;
        for (const made of session.scopes.pop() ?? []) made.program = new WeakRef(owner);
        owner.id = session.engine.endProgram();
      }
    } catch (error) {
      session.free(owner);
      throw error;
    }
    session.keep(owner);
    programs.attach(this, { session, owner });
  }

  static {
    nameClass(this, 'Program');
  }

  /** Queues one run. */
  run(): void {
    atMost(arguments.length, 0, 'run');
    const { session, owner } = programs.of(this);
    session.recorded?.add(owner);
    session.engine.runProgram(owner.id);
  }

  /** Adds one run to your encoder, between your passes. From now on the program's buffers count as shared. */
  encode(encoder: GPUCommandEncoder): void {
    atMost(arguments.length, 1, 'encode');
    const { session, owner } = programs.of(this);
    session.engine.encodeProgram(owner.id, gpuObject(encoder, 'encoder', 'GPUCommandEncoder'));
  }

  /** Readies its fastest kernels ahead of a run. A mistake in your WGSL rejects. */
  async compile(): Promise<void> {
    atMost(arguments.length, 0, 'compile');
    const { session, owner } = programs.of(this);
    await unlessPanicked(session.engine.compileProgram(owner.id));
  }

  /** Frees it and the tensors that it made. Submit any encoder that holds it first. */
  dispose(): void {
    atMost(arguments.length, 0, 'dispose');
    const { session, owner } = programs.of(this);
    owner.uses?.clear();
    session.free(owner);
  }

  [DISPOSE](): void {
    this.dispose();
  }
}
