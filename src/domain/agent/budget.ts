/** How many tokens a turn may use, and what its user is told at the limit. */
import type { Surface } from "../approvals/Approval.js"
import { platformKind } from "../config/platformNames.js"
import type { SettingKey, Settings } from "../config/settings.js"

export interface Usage {
  /** Each request sends the conversation again, and counts it again. */
  readonly inputTokens: number
  readonly outputTokens: number
}

export const noUsage: Usage = { inputTokens: 0, outputTokens: 0 }

export const addUsage = (left: Usage, right: Usage): Usage => ({
  inputTokens: left.inputTokens + right.inputTokens,
  outputTokens: left.outputTokens + right.outputTokens
})

export const totalOf = ({ inputTokens, outputTokens }: Usage): number => inputTokens + outputTokens

export interface Limit {
  readonly setting: Extract<SettingKey, `budget.${string}`>
  readonly tokens: number
  /** Whose total for the day it bounds. Absent means that it bounds the turn. */
  readonly account?: string
  /** The start of a sentence about it. */
  readonly subject: string
}

/** Those that are in force, the daily ones first. The owner's jobs have no user, and share the bots' limit alone. */
export const limitsFor = (settings: Settings, surface: Surface, user: string | undefined): Array<Limit> => {
  const isBot = surface === "cron" || platformKind(surface) !== undefined
  const limit = (setting: Limit["setting"], subject: string, account?: string): Array<Limit> =>
    settings[setting] > 0 ? [{ setting, tokens: settings[setting], subject, ...(account && { account }) }] : []
  return [
    ...limit("budget.tokens_per_day", "This profile has", "profile"),
    ...(isBot ? limit("budget.bot_tokens_per_day", "This profile's bots and jobs have", "bots") : []),
    ...(isBot && user ? limit("budget.user_tokens_per_day", "You have", `user ${user}`) : []),
    ...limit("budget.tokens_per_turn", "This turn has"),
    ...(isBot ? limit("budget.user_tokens_per_turn", "This turn has") : [])
  ]
}

const withCommas = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",")

export const describeUse = ({ subject, tokens, account }: Limit, used: number): string =>
  `${subject} used ${withCommas(used)} of ${withCommas(tokens)} tokens${account === undefined ? "" : " today"}`

export const limitReached = (limit: Limit, used: number): string => {
  const fix = limit.account === undefined ? "Tell it to go on" : "Try again after 00:00 UTC"
  return `${describeUse(limit, used)}, so the model was not asked${limit.account === undefined ? " again" : ""}. ${fix}, or have ${limit.setting} raised.`
}
