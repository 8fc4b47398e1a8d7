// The page for large operations, transfers and frames.

import './meter.js';
import { GROUPS } from '../cases/groups.js';
import { gpu } from '../contestants/restride.js';
import { image, transfers } from './calls.js';
import { besideACopy } from './kernels.js';
import { offer, options } from './tasks.js';

const large = Object.entries(GROUPS).map(([group, cases]) => [group, () => besideACopy(cases(options))]);
const { vendor, architecture, description } = gpu.device.adapterInfo;
offer(
  {
    ...Object.fromEntries(large),
    image: () => [{ name: 'image', run: image }],
    transfers: () => [{ name: 'transfers', run: transfers }],
  },
  { adapter: description || `${vendor} ${architecture}` },
);
gpu.device.lost.then(() => Object.assign(globalThis, { isDeviceLost: true }));
