import { init } from 'restride';
import { startBenchmark } from './benchmark.js';
import { startExplorer } from './explorer.js';
import { byId, report } from './page.js';
import { startPicture } from './picture.js';

report('status', async () => {
  const gpu = await init().catch((error) => {
    throw new Error(`This demo needs WebGPU, and ${error.message}. Recent Chrome, Edge, Firefox and Safari have it.`);
  });
  const { vendor, architecture, description, isFallbackAdapter } = gpu.device.adapterInfo;
  const name = description || `${vendor} ${architecture}`.trim() || 'an unnamed adapter';
  const isSoftware = isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(name);
  const adapter = isSoftware ? `${name}, a software adapter, whose times say nothing about a GPU` : name;

  byId('status').parentElement?.nextElementSibling?.removeAttribute('hidden');
  startExplorer(gpu);
  startPicture(gpu);
  startBenchmark(gpu, adapter, isSoftware);
  return `Running on ${adapter}.`;
});
