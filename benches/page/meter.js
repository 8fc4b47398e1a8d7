// GPU time for any library: every command buffer gets a timestamp at each end, so passes, copies
// and the barriers between them all count. Import this before a device is requested.

import { median } from '../figures.js';
import { COPY_SRC, QUERY_RESOLVE, readRanges, submit } from './raw.js';

const QUERIES = 4096;

/** @type {{ device: GPUDevice, querySet: GPUQuerySet, used: number, labels: Set<string> } | undefined} */
let metering;

const { requestDevice } = GPUAdapter.prototype;
GPUAdapter.prototype.requestDevice = function (/** @type {GPUDeviceDescriptor} */ descriptor = {}) {
  const timing = /** @type {GPUFeatureName[]} */ (this.features.has('timestamp-query') ? ['timestamp-query'] : []);
  return requestDevice.call(this, {
    ...descriptor,
    requiredFeatures: [...new Set([...(descriptor.requiredFeatures ?? []), ...timing])],
  });
};

const { createCommandEncoder } = GPUDevice.prototype;
GPUDevice.prototype.createCommandEncoder = function (
  /** @type {GPUCommandEncoderDescriptor | undefined} */ descriptor,
) {
  const encoder = createCommandEncoder.call(this, descriptor);
  const meter = metering;
  if (meter?.device !== this) return encoder;
  const first = (meter.used += 2) - 2;
  const stamp = (/** @type {number} */ index) =>
    encoder.beginComputePass({ timestampWrites: { querySet: meter.querySet, endOfPassWriteIndex: index } }).end();
  stamp(first);
  encoder.finish = (options) => {
    stamp(first + 1);
    return GPUCommandEncoder.prototype.finish.call(encoder, options);
  };
  return encoder;
};

const { setPipeline } = GPUComputePassEncoder.prototype;
GPUComputePassEncoder.prototype.setPipeline = function (/** @type {GPUComputePipeline} */ pipeline) {
  metering?.labels.add(pipeline.label);
  return setPipeline.call(this, pipeline);
};

/**
 * The median GPU microseconds of one run, and the labels of the pipelines that it used.
 * @param {import('../types.js').Run} run @param {number} repeats
 */
export async function gpuTime({ device, once }, repeats) {
  /** @type {NonNullable<typeof metering>} */
  const meter = {
    device,
    querySet: device.createQuerySet({ type: 'timestamp', count: QUERIES }),
    used: 0,
    labels: new Set(),
  };
  const ends = [];
  try {
    metering = meter;
    for (let i = 0; i < repeats; i++) {
      await once();
      ends.push(meter.used);
    }
  } finally {
    metering = undefined;
  }
  if (!meter.used) throw new Error('it did not run on the GPU');
  const resolved = device.createBuffer({ size: 8 * QUERIES, usage: QUERY_RESOLVE | COPY_SRC });
  submit(device, (encoder) => encoder.resolveQuerySet(meter.querySet, 0, meter.used, resolved, 0));
  const stamps = new BigInt64Array(await readRanges(device, resolved, [0], 8 * meter.used));
  meter.querySet.destroy();
  resolved.destroy();
  let at = 0;
  const totals = ends.map((end) => {
    let total = 0;
    for (; at < end; at += 2) total += Number(stamps[at + 1] - stamps[at]) / 1000;
    return total;
  });
  return { gpu: median(totals), labels: [...meter.labels] };
}
