export const decided = (fields = {}) => ({
  user: "ada",
  surface: "exec",
  session: null,
  backend: "local",
  command: "ls",
  cwd: "/srv",
  verdict: "allow",
  allowed: true,
  rule: null,
  rules: [],
  decided_by: "rules",
  ...fields
})

/** A decision as the log holds it. Its command is `echo ID` unless `fields` say otherwise. */
export const decision = (id, fields = {}) => ({
  time: "2026-01-31T09:00:00.000Z",
  event: "decision",
  id: String(id),
  profile: "default",
  ...decided({ command: `echo ${id}` }),
  status: null,
  exit_code: null,
  ...fields
})

export const outcome = (id, fields = {}) => decision(id, { event: "outcome", status: "ran", exit_code: 0, ...fields })

export const jsonLines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("")

export const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString()
