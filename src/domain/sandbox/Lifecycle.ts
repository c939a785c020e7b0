import type { PolicyInput } from "../terminal/PolicyInput.js"

/** The part of a spec that says how long its sandbox lives. Backends that create nothing, such as `ssh`, have none. */
export interface Lifecycle {
  /** `session` and `process` sandboxes are removed when that ends. A `persistent` one is found again by the next. */
  readonly lifetime: "session" | "process" | "persistent"
  /** How long it may go unused before it stops. 0 means for ever. */
  readonly idleSeconds: number
}

export const lifecycleOf = ({ resolution: { settings } }: PolicyInput): Lifecycle => ({
  lifetime: settings["terminal.container_persistent"] ? "persistent" : "session",
  idleSeconds: settings["terminal.lifetime_seconds"]
})
