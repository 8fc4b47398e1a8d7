// Runs a case's formula through restride's public API.

/** @import { Gpu, Kernel, Source, Tensor } from 'restride' */
/** @import { Computation, Scope } from '../types.js' */

/** @type {(gpu: Gpu, job: Computation, inputs: Tensor[]) => (out: Tensor) => void} */
export function formulaRunner(gpu, { formula }, [a, b, c]) {
  /** @type {Kernel | undefined} */
  let compiled;
  return (out) => {
    /** @type {Scope['kernel']} */
    const kernel = ({ dtype, body }, sources) => {
      const inputs = Object.fromEntries(Object.entries(sources).map(([name, source]) => [name, source.dtype]));
      (compiled ??= gpu.kernel({ inputs, outputs: { o: dtype }, body: `${body};` })).run({ ...sources, o: out });
      return out;
    };
    const result = /** @type {Source} */ (formula(/** @type {Scope} */ ({ a, b, c, gpu, out, kernel })));
    if (result !== out) out.set(result);
  };
}
