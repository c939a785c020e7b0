import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { EditorFailed, WriteFailed } from "../../domain/config/errors.js"

/** The user's own editor, on the user's own terminal. */
export class Editor extends Context.Tag("hermes/Editor")<
  Editor,
  { readonly open: (path: string) => Effect.Effect<void, EditorFailed | WriteFailed> }
>() {}
