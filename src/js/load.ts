// Gets a wasm module running, with no help from a bundler or a server.

import { RestrideError } from './error.js';

/** Where a copy of the package's `.wasm` file is, or its contents. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

type Start = (options: { module_or_path: WasmSource | Promise<Response> }) => Promise<unknown>;

/** The wasm is gzipped before it is put in base64, so that a server's gzip takes the base64 back out. */
async function unpack(packed: Promise<{ default: string }>, turn: unknown): Promise<Response> {
  const [module] = await Promise.all([packed, turn]);
  const text = atob(module.default);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const unpacked = new Response(bytes).body?.pipeThrough(new DecompressionStream('gzip'));
  return new Response(unpacked, { headers: { 'content-type': 'application/wasm' } });
}

/**
 * A function that starts the module once. After a failure it tries again.
 * The download starts at once, and the work on this thread waits for `turn`.
 * @internal
 */
export function loader(
  start: Start,
  embedded: () => Promise<{ default: string }>,
): (source?: WasmSource, turn?: Promise<unknown>) => Promise<unknown> {
  let started: Promise<unknown> | undefined;
  return (source, turn) =>
    (started ??= start({ module_or_path: source ?? unpack(embedded(), turn) }).catch((error: unknown) => {
      started = undefined;
      throw new RestrideError('unsupported', `the wasm did not load: ${String(error)}`);
    }));
}
