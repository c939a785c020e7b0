import { readFileSync, statSync } from "node:fs"

/** `gateway.pid` holds the id alone, or JSON with a `pid`. */
const pidIn = (path: string): Array<number> => {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats === undefined || !stats.isFile() || stats.size > 65_536) return []
    const [, pid] = /(?:^\s*|"pid"\s*:\s*"?)(\d+)/.exec(readFileSync(path, "utf8")) ?? []
    return pid === undefined ? [] : [Number(pid)]
  } catch {
    return []
  }
}

/** The gateways that these directories say are running. */
export const gatewayPids = (directories: ReadonlyArray<string>): Array<number> =>
  [...new Set(directories)].flatMap((directory) => pidIn(`${directory}/gateway.pid`))
