import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

export interface SecretFile {
  readonly path: string
  readonly text: string
}

/** What another agent's search would come across on the host. It decides nothing. */
export class SearchedFiles extends Context.Tag("hermes/SearchedFiles")<
  SearchedFiles,
  {
    /** The text files with a secret's name in the folders nearest to `directory`. It follows no link. */
    readonly secretsBelow: (directory: string) => Effect.Effect<ReadonlyArray<SecretFile>>
    /** False outside a repository, and without git. */
    readonly isIgnored: (path: string) => Effect.Effect<boolean>
  }
>() {}
