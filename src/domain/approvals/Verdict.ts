export type Verdict = "allow" | "ask" | "block"

/** Each layer that can have the last word on a command, in the order that they are consulted. */
export const deciders = [
  "error",
  "floor",
  "guard",
  "deny",
  "own_rule",
  "paths",
  "web",
  "network",
  "sandbox",
  "rules",
  "container",
  "off",
  "yolo",
  "allowlist",
  "session",
  "preview",
  "checkpoint",
  "model",
  "human",
  "agent",
  "timeout",
  "single_query_mode",
  "cron_mode",
  "unattended_mode",
  "nobody"
] as const

/**
 * `rules` means that none matched, and `nobody` that there was no one to ask. Three occur only in another agent's hook:
 * `error` for a call that could not be judged, `sandbox` for a shell that was turned away, `agent` for its own prompt.
 */
export type Decider = (typeof deciders)[number]
