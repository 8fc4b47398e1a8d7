// One context's engine, and the owners of its memory.

import { refuse } from './check.js';
import { DTYPES, FACTS, type DType } from './dtypes.js';
import { Exchange, Perform, type Derive, type Engine, type Make } from './generated/main.js';
import { encode, MEMORY, scalar, type Part, type Words } from './wire.js';

/** Plain numbers pass through wasm memory in slices of this many. */
const CONVERTED_AT_ONCE = 1024;

/** Every source that reads a memory refers to its owner, so the memory goes when the owner does. */
export interface Owner {
  id: number;
  /** The tensor or texture iterator whose `dispose()` frees it. */
  handle?: object;
  /** Set once other code has seen the buffer. */
  buffer?: GPUBuffer;
}

/** What is behind a `Source`. */
export interface State {
  session: Session;
  words: Words;
  owners: readonly Owner[];
}

const unreachable = new FinalizationRegistry<[Engine, number]>(([engine, id]) => engine.release(id, false));

export class Session {
  readonly device: GPUDevice;
  /** For each open `scope`, what it has allocated. */
  readonly scopes: Owner[][] = [];
  readonly #unwatched = new Set<Owner>();
  #willWatch = false;

  constructor(readonly engine: Engine) {
    this.device = this.exchange(Exchange.Device, []) as GPUDevice;
  }

  derive(call: Derive, parts: Part[]): Words {
    return this.engine.derive(call, encode(parts)) as Words;
  }

  make(call: Make, parts: Part[]): Words {
    return this.engine.make(call, encode(parts)) as Words;
  }

  perform(call: Perform, ...parts: Part[]): unknown {
    return this.engine.perform(call, encode(parts));
  }

  exchange(call: Exchange, parts: Part[], object: object = parts): unknown {
    return this.engine.exchange(call, encode(parts), object);
  }

  /** Lends bytes from the GPU to `deliver`. */
  download<T>(call: Exchange, parts: Part[], deliver: (bytes: Uint8Array) => T): Promise<T> {
    return this.exchange(call, parts, deliver) as Promise<T>;
  }

  /** The state of a source whose memory is new. */
  own(words: Words, wrapped?: GPUBuffer): State {
    const owner = { id: words.numbers[MEMORY] as number, buffer: wrapped };
    // Watching costs more than a small operation, and most tensors are freed before the collector could act.
    if (!this.#willWatch) queueMicrotask(this.#watch);
    this.#willWatch = true;
    this.#unwatched.add(owner);
    if (!wrapped) this.scopes.at(-1)?.push(owner);
    return { session: this, words, owners: [owner] };
  }

  readonly #watch = (): void => {
    for (const owner of this.#unwatched) unreachable.register(owner, [this.engine, owner.id], owner);
    this.#unwatched.clear();
    this.#willWatch = false;
  };

  free(owner: Owner): void {
    if (!this.#unwatched.delete(owner)) unreachable.unregister(owner);
    this.engine.release(owner.id, true);
  }

  readonly convert = (numbers: unknown[], dtype: DType): Uint8Array => {
    const [width] = FACTS[dtype];
    const bytes = new Uint8Array(numbers.length * width);
    for (let start = 0; start < numbers.length; start += CONVERTED_AT_ONCE) {
      const scalars = numbers
        .slice(start, start + CONVERTED_AT_ONCE)
        .map((number) => scalar(number, 'each item of data'));
      bytes.set(this.perform(Perform.Encode, DTYPES.indexOf(dtype), scalars) as Uint8Array, start * width);
    }
    return bytes;
  };

  /** Refuses a source of another context. */
  admit(state: State | undefined, value: unknown, name: string): State {
    return state?.session === this ? state : refuse(name, value, state ? 'from this context' : 'a tensor or a source');
  }
}
