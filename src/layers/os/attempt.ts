/** Looks at the disk where any failure simply means no. */
import { accessSync, constants } from "node:fs"

export const attempt = <A>(action: () => A): A | undefined => {
  try {
    return action()
  } catch {
    return undefined
  }
}

const allows = (path: string, mode: number): boolean => attempt(() => accessSync(path, mode) ?? true) === true

export const isWritable = (path: string): boolean => allows(path, constants.W_OK)

export const isExecutable = (path: string): boolean => allows(path, constants.X_OK)
