import { resolvePath } from "../text/paths.js"

export interface Volume {
  /** A host path, or the name of a Docker volume. */
  readonly source: string
  readonly target: string
  /** Docker's comma-separated mount options. Empty means read-write. */
  readonly options: string
}

/** Parses `host:container[:options]`. A `${env:VAR}` that is still unresolved does not count as a separator. */
export const parseVolume = (text: string): Volume | undefined => {
  const [source = "", target = "", options = "", ...extra] = text.trim().split(/(?<!\$\{env):/)
  if (source === "" || !/^(\/|\$\{)/.test(target) || extra.length > 0) return undefined
  return { source, target: target.replace(/(.)\/$/, "$1"), options }
}

export const isHostPath = (source: string): boolean => /^[.~]|\//.test(source)

/** A path in the container, without `.`, `..` or doubled slashes. */
export const mountPoint = (target: string): string => resolvePath(target, { cwd: "/", home: "/" })

export const isMountedWithin = (target: string, directory: string): boolean =>
  `${mountPoint(target)}/`.startsWith(mountPoint(directory).replace(/\/?$/, "/"))
