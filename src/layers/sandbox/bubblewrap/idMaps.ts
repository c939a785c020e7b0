/**
 * Left to map the ids itself, bwrap ends in a second user namespace, from which an unprivileged user cannot enter the
 * first one's mounts. So we map them, each to itself.
 */
import { readFileSync, writeFileSync } from "node:fs"

export const isRoot = (): boolean => process.geteuid?.() === 0

/** Root maps every id that it has, or bwrap could not reach the stores in other users' homes to cover them. */
const mapFor = (file: string, own: number | undefined): string =>
  isRoot()
    ? readFileSync(`/proc/self/${file}`, "utf8").replace(/^ *(\d+) +\d+ +(\d+)$/gm, "$1 $1 $2")
    : `${own} ${own} 1\n`

/** `entry` is the process's directory in /proc. */
export const mapIds = (entry: string): void => {
  writeFileSync(`${entry}/setgroups`, "deny")
  writeFileSync(`${entry}/uid_map`, mapFor("uid_map", process.geteuid?.()))
  writeFileSync(`${entry}/gid_map`, mapFor("gid_map", process.getegid?.()))
}
