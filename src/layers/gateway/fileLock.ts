/**
 * The kernel's `flock`, which Hermes Agent uses and Node lacks. The lock belongs to the open file, so the `flock` program
 * can take it for us and leave. macOS takes it when the file is opened.
 */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { handOver } from "../os/makeDirectory.js"
import { codeOf } from "../os/systemError.js"

const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants
const bsdFlags = { shared: 0x10, exclusive: 0x20 }

/** Gives the descriptor that holds the lock. Where the machine has no `flock`, it holds none, and pid files alone decide. */
export const lockFile = (path: string, kind: keyof typeof bsdFlags): number | "held" => {
  const isBsd = process.platform === "darwin"
  const isNew = !fs.existsSync(path)
  const flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | (kind === "exclusive" ? O_CREAT : 0) | (isBsd ? bsdFlags[kind] : 0)
  let descriptor: number
  try {
    descriptor = fs.openSync(path, flags, 0o600)
  } catch (error) {
    if (codeOf(error) === "EAGAIN") return "held"
    throw error
  }
  if (isNew) handOver(path, (uid, gid) => fs.fchownSync(descriptor, uid, gid))
  if (isBsd) return descriptor
  const { status } = spawnSync("flock", ["-n", kind === "shared" ? "-s" : "-x", "3"], {
    stdio: ["ignore", "ignore", "ignore", descriptor],
    env: { PATH: "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin" }
  })
  if (status !== 1) return descriptor
  fs.closeSync(descriptor)
  return "held"
}

export const isLocked = (path: string): boolean => {
  try {
    const lock = lockFile(path, "shared")
    if (lock !== "held") fs.closeSync(lock)
    return lock === "held"
  } catch {
    return false
  }
}
