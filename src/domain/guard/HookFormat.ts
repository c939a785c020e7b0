/** How one kind of settings file holds hooks. An absent file is `undefined`. A failure says what is wrong with the text. */
import type * as Either from "effect/Either"
import type { Path } from "./editJson.js"

export type Edited = Either.Either<string | undefined, string>

export interface Found {
  readonly path: Path
  readonly event: string
  /** As the file has it. Anything but a pattern means every tool. */
  readonly matcher: unknown
  /** Shell text. */
  readonly command: string
}

export interface HookFormat {
  /** Every command that runs before a tool, ours or not. */
  find(text: string | undefined): Either.Either<Array<Found>, string>
  /** It replaces an installed one. The agent waits `seconds` for the hook. */
  add(text: string | undefined, command: string, seconds: number): Edited
  remove(text: string | undefined): Edited
}

export const listOf = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])
