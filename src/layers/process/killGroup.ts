import type { ChildProcess } from "node:child_process"

/** Kills a detached child with its process group, unless it has exited: its id could be another group's by now. */
export const killGroup = (child: ChildProcess): void => {
  if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL")
}
