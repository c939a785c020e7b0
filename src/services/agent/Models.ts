import type * as LanguageModel from "@effect/ai/LanguageModel"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { ModelSpec } from "../../domain/agent/ModelSpec.js"

/** Speaks to model servers. It holds no key and reads no setting: the spec brings all the authority. */
export class Models extends Context.Tag("hermes/Models")<
  Models,
  {
    /** Loads the protocol's code on first use, and sends nothing. */
    readonly open: (spec: ModelSpec) => Effect.Effect<LanguageModel.Service>
  }
>() {}
