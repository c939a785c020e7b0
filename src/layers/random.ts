/** `length` hexadecimal digits from the system's secure source. */
export const randomHex = (length: number): string =>
  Buffer.from(crypto.getRandomValues(new Uint8Array(Math.ceil(length / 2))))
    .toString("hex")
    .slice(0, length)
