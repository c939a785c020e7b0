import { CommandRefused } from "./errors.js"

const maxCommandBytes: number = 1024 * 1024

/** A character is at most three bytes per UTF-16 unit, so short commands need no encoding. */
export const isOversize = (command: string): boolean =>
  command.length * 3 > maxCommandBytes && new TextEncoder().encode(command).length > maxCommandBytes

/** Why a text cannot be a command at all, if it cannot. */
export const refusalOf = (command: string): CommandRefused | undefined => {
  if (command.includes("\0")) return new CommandRefused({ reason: "it holds a NUL byte. Send binary data on stdin." })
  return isOversize(command)
    ? new CommandRefused({ reason: "it is longer than the 1 MiB limit. Send the data on stdin." })
    : undefined
}

export interface CommandOutcome {
  readonly status: "ran" | "timeout"
  /** The command's own status, 128 plus the signal that ended it, or 124 after a timeout. */
  readonly exitCode: number
  readonly backend: string
  /** The id of the checkpoint that was saved before it ran, if one was. */
  readonly checkpoint?: string
}

export const timedOutStatus = 124
