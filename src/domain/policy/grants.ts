/** The policy of a session that has loaded skills. */

import { grantFiles } from "../sandbox/credentialFiles.js"
import { plainPath } from "../sandbox/credentialPaths.js"
import type { TerminalPolicy } from "./TerminalPolicy.js"

/** Names and paths alone. Each policy says anew what they stand for, so a rotated value or a new pin counts at once. */
export interface SkillGrants {
  readonly variables: ReadonlyArray<string>
  readonly files: ReadonlyArray<string>
}

/** The same object when nothing is new, so that loading a skill again changes nothing. */
export const addGrants = (held: SkillGrants | undefined, more: SkillGrants): SkillGrants | undefined => {
  const variables = [...new Set([...(held?.variables ?? []), ...more.variables])]
  const files = [...new Set([...(held?.files ?? []), ...more.files])]
  const isSame = variables.length === (held?.variables.length ?? 0) && files.length === (held?.files.length ?? 0)
  return isSame ? held : { variables, files }
}

const apply = (policy: TerminalPolicy, grants: SkillGrants): TerminalPolicy => {
  const environment = new Map(policy.environment)
  const granted = new Set(policy.granted)
  for (const name of grants.variables) {
    const offer = policy.forSkills.variable(name)
    if (offer.state !== "granted") continue
    granted.add(name)
    environment.set(name, offer.value)
  }
  const paths = policy.forSkills.takesFiles ? grants.files : []
  const files = { ...policy.files, credentialFiles: [...policy.files.credentialFiles, ...paths.map(plainPath)] }
  return grantFiles({ ...policy, environment, granted: [...granted], files }, paths)
}

const latest = new WeakMap<SkillGrants, readonly [TerminalPolicy, TerminalPolicy]>()

/** The same object for as long as both arguments are, which is how a warm shell knows that it needs no new setup. */
export const withGrants = (policy: TerminalPolicy, grants: SkillGrants): TerminalPolicy => {
  const known = latest.get(grants)
  if (known?.[0] === policy) return known[1]
  const granted = apply(policy, grants)
  latest.set(grants, [policy, granted])
  return granted
}
