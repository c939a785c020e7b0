/** Buffers for a large file on its way to a socket. With a new one for each chunk, collecting them costs more than sending. */

const owners = new WeakMap<Uint8Array, Array<Buffer>>()

/** Gives buffers of this size. Each is new, or one that was given back. */
export const chunkSource = (size: number): (() => Buffer) => {
  const free: Array<Buffer> = []
  return () => {
    const chunk = free.pop() ?? Buffer.allocUnsafe(size)
    owners.set(chunk, free)
    return chunk
  }
}

/** For a chunk's last user, when the system has copied it. Any other buffer is left alone. */
export const giveBack = (chunk: Uint8Array): void => {
  owners.get(chunk)?.push(chunk as Buffer)
  owners.delete(chunk)
}
