// One context's engine, and the owners of its memory.

import { capacityOf, memoryOf, type Engine } from './generated/main.js';
import { panicked } from './panic.js';

/** Below this, a handle's own objects weigh enough. */
const LEAST_BALLAST = 2 ** 14;
/** One of this size is enough to start a collection. */
const MOST_BALLAST = 2 ** 26;

/** Every source that reads a memory refers to its owner, so the memory goes when the owner does. */
export interface Owner {
  id: number;
  /** The source that made it, or nothing for a program. */
  state?: State;
  /** The tensor or texture iterator whose `dispose()` frees it. */
  handle?: object;
  /** Set once other code has seen the buffer. */
  buffer?: GPUBuffer;
  /** A program's inputs. */
  uses?: Set<Owner>;
  /** The program that made it, and whose `dispose()` frees it. */
  program?: WeakRef<Owner>;
  /** A collector does not see GPU bytes. It does count these, which take no memory until they are touched. */
  ballast?: ArrayBuffer;
}

/** What is behind a `Source`. */
export interface State {
  session: Session;
  /** The source as the engine packs it. */
  packed: Uint8Array;
  owners: readonly Owner[];
  /** The tensors that hold its plain arrays, which its `dispose()` frees. */
  arrays?: readonly Owner[];
  shape?: readonly number[];
}

function ballastFor(bytes: number): ArrayBuffer | undefined {
  try {
    return bytes < LEAST_BALLAST ? undefined : new ArrayBuffer(Math.min(bytes, MOST_BALLAST));
  } catch {
    // A host that is out of address space has every reason to collect already.
    return undefined;
  }
}

function release(engine: Engine, id: number, isProgram: boolean, disposing: boolean): void {
  if (panicked) return;
  if (isProgram) engine.releaseProgram(id, disposing);
  else engine.release(id, disposing);
}

const unreachable = new FinalizationRegistry<[Engine, number, boolean]>((held) => release(...held, false));

export class Session {
  /** For each open `scope` or `record`, what it has allocated. */
  readonly scopes: Owner[][] = [];
  /** While a program is recorded, the owners of the sources that it touches. */
  recorded?: Set<Owner>;
  readonly #engine: Engine;
  readonly #unwatched = new Set<Owner>();
  #willWatch = false;

  constructor(
    engine: Engine,
    readonly device: GPUDevice,
  ) {
    this.#engine = engine;
  }

  get engine(): Engine {
    if (panicked) throw panicked;
    return this.#engine;
  }

  /** The state of a source whose memory is new. */
  own(packed: Uint8Array, wrapped?: GPUBuffer): State {
    const owner: Owner = { id: memoryOf(packed), buffer: wrapped, state: undefined, handle: undefined };
    this.keep(owner);
    return (owner.state = { session: this, packed, owners: [owner] });
  }

  /** Frees it when its scope ends, or when nothing refers to it. */
  keep(owner: Owner): void {
    // Watching costs more than a small operation, and most tensors are freed before the collector could act.
    if (!this.#willWatch) queueMicrotask(this.#watch);
    this.#willWatch = true;
    this.#unwatched.add(owner);
    if (!owner.buffer) this.scopes.at(-1)?.push(owner);
  }

  readonly #watch = (): void => {
    for (const owner of this.#unwatched) {
      unreachable.register(owner, [this.#engine, owner.id, !owner.state], owner);
      // Collecting a wrap or a shared tensor frees no GPU bytes.
      if (owner.state && !owner.buffer && !panicked) owner.ballast = ballastFor(capacityOf(owner.state.packed));
    }
    this.#unwatched.clear();
    this.#willWatch = false;
  };

  free(owner: Owner): void {
    if (!this.#unwatched.delete(owner)) {
      unreachable.unregister(owner);
      owner.ballast = undefined;
    }
    release(this.#engine, owner.id, !owner.state, true);
  }
}
