/** Telling whether the process that left a mark on disk still lives. */
import { readlinkSync } from "node:fs"
import { hostname } from "node:os"
import { codeOf } from "./systemError.js"

/** Process ids mean something only among processes that share this. */
export const processSpace = (): string => {
  try {
    return encodeURIComponent(`${hostname()}-${readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")}`)
  } catch {
    return encodeURIComponent(hostname())
  }
}

export const isRunning = (pid: number): boolean => {
  try {
    return pid > 0 && process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) !== "ESRCH"
  }
}
