/** Looks at the disk without throwing. */
import { accessSync, constants, lstatSync } from "node:fs"
import { codeOf } from "./systemError.js"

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

/** A directory that we cannot look into may hold the path, so only a sure absence counts as none. */
export const mayExist = (path: string): boolean => {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined
  } catch (error) {
    return codeOf(error) !== "ENOTDIR"
  }
}
