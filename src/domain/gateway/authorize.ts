/** Who may talk to a profile's bot. The default is nobody. */
import { platformKind } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import { isPinned } from "../config/resolve.js"
import { sameId } from "./identity.js"

/** One way in. */
export interface AccessRule {
  /** The variable or key that opens it, or `pairing`. */
  readonly by: string
  readonly file: string | undefined
  readonly users: "anybody" | ReadonlyArray<string>
}

export interface AccessContext {
  readonly resolution: Resolution
  readonly platform: string
  /** The ids in the pairing store. */
  readonly paired: ReadonlyArray<string>
}

/** In the order in which they are tried. */
const accessRulesOf = ({ resolution, platform, paired }: AccessContext): Array<AccessRule> => {
  const { settings, leaves, managed } = resolution
  // The pin would mean nothing if a user could list everybody. A broken managed file may be the one that has it.
  const isShut =
    managed.problems.length > 0 ||
    (!settings["gateway.allow_all_users"] && isPinned(resolution, "gateway.allow_all_users"))
  const opened = (key: string): Array<AccessRule> =>
    (leaves.get(key)?.counted ?? []).toReversed().flatMap(({ value, source, file, via = key }): Array<AccessRule> => {
      const users: ReadonlyArray<string> = Array.isArray(value) ? value : value === true ? ["*"] : []
      if (users.includes("*") && (source === "managed" || !isShut)) return [{ by: via, file, users: "anybody" }]
      const named = users.filter((user) => user !== "*")
      return named.length === 0 ? [] : [{ by: via, file, users: named }]
    })
  return [
    ...opened(`${platform}.allow_all_users`),
    ...(paired.length === 0 ? [] : [{ by: "pairing", file: undefined, users: paired }]),
    ...[`${platform}.allow_from`, "gateway.allowed_users", "gateway.allow_all_users"].flatMap(opened)
  ]
}

/** The first rule that takes this user. */
export const authorize = (access: AccessContext, user: string): AccessRule | undefined =>
  user.trim() === ""
    ? undefined
    : accessRulesOf(access).find(
        ({ users }) => users === "anybody" || users.some((each) => sameId(access.platform, each, user))
      )

export const describeAccessRule = ({ by, file }: AccessRule): string => (file === undefined ? by : `${by} in ${file}`)

/** What an operator must hear about a bot: that anybody can use it, or that nobody can. */
export const accessWarning = (access: AccessContext): string | undefined => {
  const { platform } = access
  const rules = accessRulesOf(access)
  const open = rules.find(({ users }) => users === "anybody")
  if (open !== undefined)
    return `Access is open: anybody on ${platform} can use this bot and approve its commands, by ${describeAccessRule(open)}.`
  if (rules.length > 0) return undefined
  const fix = `Set ${platform.toUpperCase()}_ALLOWED_USERS in the profile's .env, or approve a pairing code.`
  return `No user allowlists configured. All unauthorized users will be denied. ${fix}`
}

export type StrangerPolicy = "pair" | "ignore" | "decline"

export const strangerPolicy = ({ leaves }: Resolution, platform: string): StrangerPolicy => {
  const key = "unauthorized_dm_behavior"
  const general = platformKind(platform)?.ignoresStrangers ? undefined : leaves.get(key)
  const word = (leaves.get(`${platform}.${key}`) ?? general)?.value
  return word === "pair" || word === "decline" ? word : "ignore"
}
