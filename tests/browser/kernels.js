// A user's names never meet the writer's own.

import { equal, iota, throws } from './support.js';

export async function aParameterMayHaveAnyName(gpu) {
  const [a, o] = [iota(gpu, [3]), gpu.empty([3], 'int32')];
  for (const name of ['value', 'position', 'x0', 'count', 'at', 'min', 'a_dim0']) {
    gpu
      .kernel({
        inputs: { a: 'int32' },
        outputs: { o: 'int32' },
        params: { [name]: 'int32' },
        body: `o = a * ${name};`,
      })
      .run({ a, o, [name]: 10 });
    equal(await o.read(), [0, 10, 20], name);
  }
}

export async function aSwizzleNamesNoArgument(gpu) {
  const kernel = gpu.kernel({
    inputs: { z: 'complex64', x: 'float32' },
    outputs: { o: 'float32', y: 'float32' },
    body: 'o = z.x + z.y; y_store(index, x_load(2));',
  });
  const [o, y] = [gpu.empty([2]), gpu.empty([2])];
  kernel.run({ z: gpu.from([1, 2, 3, 4], { dtype: 'complex64' }), x: gpu.from([7, 8, 9]), o, y });
  equal(
    [await o.read(), await y.read()],
    [
      [3, 7],
      [9, 9],
    ],
  );
  equal(kernel.arguments.x.storages, [{ name: 'x_ptr', kind: 'buffer' }]);
}

export async function anEmptyBufferIsNotBound(gpu) {
  const [a, o] = [gpu.wrap(gpu.device.createBuffer({ size: 0, usage: GPUBufferUsage.STORAGE })), gpu.from([1])];
  gpu.kernel({ inputs: { a: 'float32' }, outputs: { o: 'float32' }, body: 'o = a_load(0);' }).run({ a, o });
  equal(await o.read(), [0]);
}

export async function oneTextureIsNotBothReadAndWritten(gpu) {
  const body = 'textureStore(o_img2d, vec2(0), textureLoad(a_img2d, vec2(1), 0));';
  const kernel = gpu.kernel({ inputs: { a: 'float32' }, outputs: { o: 'float32' }, workgroupSize: 1, body });
  const texture = gpu.toTexture(gpu.zeros([2, 2]), { usage: GPUTextureUsage.STORAGE_BINDING });
  throws(() => kernel.run({ a: texture, o: texture }, { threads: 1 }), 'invalid-argument', 'shares its texture');
}
