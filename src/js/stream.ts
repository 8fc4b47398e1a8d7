// Gathers a stream's chunks, whatever their sizes, into the parts that the engine stores.

import { stateOf } from './calls.js';
import { callback, classOf, options, refuse, unproxied } from './check.js';
import { FACTS } from './dtypes.js';
import { checkStream } from './generated/main.js';
import { rawBytes } from './host-data.js';
import { unlessPanicked } from './panic.js';
import type { Tensor } from './tensor.js';
import type { StreamOptions } from './types.js';

function readerOf(input: unknown): ReadableStreamDefaultReader<unknown> {
  const kind = classOf(input);
  const getter = { ReadableStream: 'locked', Response: 'ok', Blob: 'size', File: 'size' }[kind];
  unproxied(
    input,
    'stream',
    getter ?? refuse('stream', input, 'a ReadableStream, a Response or a Blob (write() takes bytes)'),
  );
  let stream = input as ReadableStream<unknown>;
  if (kind === 'Response') {
    const { ok, status, body, bodyUsed } = input as Response;
    if (!ok) refuse("the response's status", status, 'from 200 to 299');
    if (bodyUsed) refuse("the response's bodyUsed", bodyUsed, 'false, as it is after a new fetch()');
    stream = body ?? new Blob().stream();
  } else if (kind !== 'ReadableStream') stream = (input as Blob).stream();
  if (stream.locked) refuse("the stream's locked", true, 'false, as it is with no other reader');
  return stream.getReader();
}

export async function writeStream(dst: Tensor, input: unknown, settings: unknown): Promise<void> {
  const { session, packed } = stateOf(dst);
  const { onProgress, signal } = options(settings, 'writeStream', ['onProgress', 'signal']) as StreamOptions;
  if (onProgress !== undefined) callback(onProgress, 'onProgress');
  if (signal !== undefined && classOf(signal) !== 'AbortSignal') refuse('signal', signal, 'an AbortSignal');
  const part = new Uint8Array(session.engine.beginStream(packed));
  if (/^(Blob|File)$/.test(classOf(input))) {
    unproxied(input, 'stream', 'size');
    checkStream(packed, (input as Blob).size, true);
  }
  const [reader, total] = [readerOf(input), dst.size * FACTS[dst.dtype][0]];
  const cancel = (reason: unknown): void => void reader.cancel(reason).catch(() => {});
  // Cancelling ends a read that is waiting.
  const abort = (): void => cancel(signal?.reason);
  let [stored, filled] = [0, 0];
  let lastWrite: Promise<unknown> | undefined;

  /** One part is on its way to the GPU while the next is gathered. */
  async function store(): Promise<void> {
    await lastWrite;
    signal?.throwIfAborted();
    lastWrite = unlessPanicked(session.engine.writePart(packed, stored, part.subarray(0, filled)));
    // It is awaited later, unless the stream fails first.
    lastWrite.catch(() => {});
    stored += filled;
    filled = 0;
  }

  signal?.addEventListener('abort', abort);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const { done, value } = await reader.read();
      signal?.throwIfAborted();
      let chunk = done ? part.subarray(0, 0) : rawBytes(value, 'each chunk of the stream');
      checkStream(packed, stored + filled + chunk.length, done);
      if (done) break;
      while (chunk.length) {
        // A full part waits for more bytes, so the last is stored only once the length is known to be right.
        if (filled === part.length) await store();
        const taken = chunk.subarray(0, part.length - filled);
        part.set(taken, filled);
        filled += taken.length;
        chunk = chunk.subarray(taken.length);
      }
      onProgress?.(stored + filled, total);
    }
    await store();
    await lastWrite;
  } catch (error) {
    cancel(error);
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
    reader.releaseLock();
  }
}
