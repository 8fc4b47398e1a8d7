// Gets a wasm module running, with no help from a bundler or a server.

import { RestrideError } from './error.js';

/** Where a copy of the package's `.wasm` file is, or its contents. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

type Start = (options: { module_or_path: WasmSource | Promise<Response> }) => Promise<unknown>;

/**
 * The wasm is gzipped before it is put in base64, so that a server's gzip takes the base64 back out.
 * @internal
 */
export async function unpack(packed: string, turn?: Promise<unknown>): Promise<Response> {
  await turn;
  const text = atob(packed);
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
  embedded: (turn?: Promise<unknown>) => Promise<Response>,
): (source?: WasmSource, turn?: Promise<unknown>) => Promise<unknown> {
  let started: Promise<unknown> | undefined;
  return (source, turn) =>
    (started ??= start({ module_or_path: source ?? embedded(turn) }).catch((error: unknown) => {
      started = undefined;
      throw new RestrideError(
        'unsupported',
        `the wasm did not load (${String(error)}); check the connection, and that any Content Security Policy has 'wasm-unsafe-eval'`,
      );
    }));
}
