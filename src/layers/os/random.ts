import { closeSync, openSync, readSync } from "node:fs"

let pool = ""

/** Loading `node:crypto` would add a tenth to the start-up time, and the kernel's source is the same. */
const refill = (): string => {
  const bytes = Buffer.alloc(256)
  const descriptor = openSync("/dev/urandom", "r")
  try {
    return bytes.toString("hex", 0, readSync(descriptor, bytes))
  } finally {
    closeSync(descriptor)
  }
}

/** `length` hexadecimal digits from the system's secure source. */
export const randomHex = (length: number): string => {
  while (pool.length < length) pool += refill()
  const digits = pool.slice(0, length)
  pool = pool.slice(length)
  return digits
}
