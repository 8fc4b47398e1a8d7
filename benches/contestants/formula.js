// Runs a case's formula through restride's public API.

/** @import { Gpu, Kernel, Tensor } from 'restride' */
/** @import { Computation, Scope } from '../types.js' */

/**
 * A run gives the tensor that holds its result: `out`, or a new one if the case allocates.
 * @type {(gpu: Gpu, job: Computation, inputs: Tensor[]) => (out: Tensor) => Tensor}
 */
export function formulaRunner(gpu, { formula, allocates }, [a, b, c]) {
  /** @type {Kernel | undefined} */
  let compiled;
  return (out) => {
    /** @type {Scope['kernel']} */
    const kernel = ({ dtype, body }, sources) => {
      const inputs = Object.fromEntries(Object.entries(sources).map(([name, source]) => [name, source.dtype]));
      (compiled ??= gpu.kernel({ inputs, outputs: { o: dtype }, body: `${body};` })).run({ ...sources, o: out });
      return out;
    };
    const scope = /** @type {Scope} */ ({ a, b, c, gpu, out, kernel });
    if (allocates) return /** @type {Tensor} */ (gpu.scope(() => formula(scope)));
    const result = formula(scope);
    if (result !== out) out.set(result);
    return out;
  };
}
