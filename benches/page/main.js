// The page for large operations, transfers and frames.

import './meter.js';
import { GROUPS } from '../cases/groups.js';
import { gpu } from '../contestants/restride.js';
import { frames, photos } from './images.js';
import { besideACopy } from './kernels.js';
import { offer, options } from './tasks.js';
import { transfers } from './transfers.js';

const large = Object.entries(GROUPS).map(([group, cases]) => [group, () => besideACopy(cases(options))]);
const { vendor, architecture, description } = gpu.device.adapterInfo;
offer(
  {
    ...Object.fromEntries(large),
    resize: () => [...besideACopy(GROUPS.resize(options)), ...photos()],
    image: frames,
    transfers,
  },
  { adapter: description || `${vendor} ${architecture}` },
);
gpu.device.lost.then(() => Object.assign(globalThis, { isDeviceLost: true }));
