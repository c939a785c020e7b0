import * as Effect from "effect/Effect"
import type { HookHost } from "../../services/hooks/HookHost.js"

const allowlist = Effect.promise(() => import("./allowlist.js"))
const processes = Effect.promise(() => import("./spawnHook.js"))

export const hookHost: HookHost["Type"] = {
  run: (run) => Effect.flatMap(processes, ({ spawnHook }) => spawnHook(run)),
  isListed: (profile, hook) => Effect.map(allowlist, ({ isListed }) => isListed(profile, hook)),
  list: (profile, hook) => Effect.flatMap(allowlist, ({ list }) => list(profile, hook))
}
