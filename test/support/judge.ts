import { analyse } from "../../src/domain/approvals/analyse.js"
import { decide } from "../../src/domain/approvals/decide.js"
import { resolveFrom } from "./resolution.js"

/** A developer's machine that does not exist. Nothing that is judged here is ever run. */
export const around = {
  cwd: "/home/dev/project",
  home: "/home/dev",
  variables: new Map([
    ["HOME", "/home/dev"],
    ["USER", "dev"],
    ["PATH", "/usr/bin:/bin"]
  ]),
  complete: true,
  hasInput: false,
  policyDirectories: { root: "/home/dev/.hermes", managed: "/etc/hermes" },
  own: { pids: [4100], commandLines: ["/usr/bin/node /opt/hermes/hermes.cjs gateway run"] }
}

export const ruleIds = (command, changes = {}) => [
  ...new Set(analyse(command, { ...around, ...changes }).findings.map(({ rule }) => rule.id))
]

const yamlOf = (value) => (typeof value === "object" ? JSON.stringify(value) : value)

/** Decides as a profile with these files would. A config may be an object. */
export const judgeWith = ({ config, managedConfig, yolo = false, grants = [], fallbackMode, ...rest } = {}) => {
  const { approvals } = resolveFrom({ ...rest, config: yamlOf(config), managedConfig: yamlOf(managedConfig) })
  return (command) => decide(analyse(command, around), approvals, { yolo, grants: new Set(grants), fallbackMode })
}

const byDefault = judgeWith()

export const verdictOf = (command) => byDefault(command).verdict

export const strictness = { allow: 0, ask: 1, block: 2 }
