import type { Origin } from "../Platform.js"

/** A person's message, with its files as the platform describes them. */
export interface ReceivedMessage<File> {
  readonly id: string
  readonly origin: Origin
  readonly text: string
  readonly isAddressed: boolean
  readonly sentAt: number
  readonly files: ReadonlyArray<File>
}

export interface Pressed {
  readonly origin: Origin
  readonly value: string
}

/** Somebody else wrote it, so it must not pass for a command or an answer. */
export const forwarded = (text: string): string => (text === "" ? "" : `[Forwarded] ${text}`)
