import { setFlagsFromString } from "node:v8"
import * as Effect from "effect/Effect"

/** By default, V8 lets a busy process's heap grow to four times what is in use before it collects. */
export const boundHeap: Effect.Effect<void> = Effect.sync(() => setFlagsFromString("--heap-growing-percent=100"))
