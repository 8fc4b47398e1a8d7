// Wall time of uploads and reads.

import { gpu } from '../contestants/restride.js';
import { finished, race } from './race.js';
import { COPY_DST, MAP_READ, storage, submit } from './raw.js';
import { hostNoise, noiseKey } from '../noise.js';

const { device } = gpu;

/** @param {number} bytes @param {string} size */
async function transfer(bytes, size) {
  const rows = [];
  const data = new Uint32Array(hostNoise(bytes, noiseKey('uint32')), 0, bytes / 4);
  const [tensor, buffer, staging] = [
    gpu.empty([data.length], 'uint32'),
    storage(device, bytes),
    device.createBuffer({ size: bytes, usage: MAP_READ | COPY_DST }),
  ];
  const byHand = async () => {
    submit(device, (encoder) => encoder.copyBufferToBuffer(buffer, 0, staging, 0, bytes));
    await staging.mapAsync(MAP_READ);
    const result = new Uint32Array(staging.getMappedRange().slice(0));
    staging.unmap();
    return result;
  };
  const isRight = (/** @type {Uint32Array} */ result) =>
    result.length === data.length && result.every((word, i) => word === data[i]);
  const repeats = bytes > 2 ** 24 ? 3 : bytes > 2 ** 20 ? 15 : 201;
  const uploads = {
    restride: () => (tensor.write(data), finished(device, () => tensor.read())),
    'by hand': () => (device.queue.writeBuffer(buffer, 0, data), finished(device, byHand)),
  };
  rows.push(await race(`upload ${size}`, repeats, uploads, async (read) => isRight(await read())));
  rows.push(await race(`read ${size}`, repeats, { restride: () => tensor.read(), 'by hand': byHand }, isRight));
  tensor.dispose();
  [buffer, staging].forEach((used) => used.destroy());
  return rows;
}

export const transfers = () =>
  [2 ** 10, 2 ** 16, 2 ** 20, 2 ** 24, 2 ** 28].map((bytes) => {
    const name = bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${bytes / 2 ** 20} MiB`;
    return { name, run: () => transfer(bytes, name) };
  });
