import { closeSync } from "node:fs"

/** Uses a descriptor, and closes it however that ends. */
export const closing = <A>(descriptor: number, use: (descriptor: number) => A): A => {
  try {
    return use(descriptor)
  } finally {
    closeSync(descriptor)
  }
}
