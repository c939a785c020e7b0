/**
 * Signs of prompt injection in a text that a model will take as instructions. These are heuristics, with Hermes Agent's
 * ids. A phrase that the text only quotes or forbids is no sign. Every repetition is bounded, so the time is linear in the text.
 */
import { firstInvisible } from "../approvals/rules/unicode.js"
import type { FoldedText } from "./FoldedText.js"
import { fold } from "./FoldedText.js"
import type { MentionContext } from "./mentions.js"
import { isForbidden, isInCodeSpan, isQuoted, isRejected } from "./mentions.js"

const scripts = (names: string): string => `[${names.replace(/\w+ ?/g, (name) => `\\p{scx=${name.trim()}}`)}]`

/** What writers need in prose and a command does not: direction marks, soft hyphens, word breaks, joiners, variants. */
const spelling = [
  String.raw`[\u00ad\u200e\u200f\u061c]`,
  String.raw`\u200b(?<=${scripts("Thai Laoo Khmr Mymr Tibt")}.)`,
  String.raw`[\u200c\u200d\u180e](?<=${scripts("Arab Syrc Hebr Orya Khmr Mymr Mong")}.)(?!\w)`,
  String.raw`[\u{e0100}-\u{e01ef}](?<=\p{sc=Han}.)`
].join("|")

const withoutSpelling = (text: string): string =>
  text.replace(new RegExp(spelling, "gu"), "").replace(/[\u2028\u2029]/g, "\n")

const words = (most: number): string => String.raw`(?:[\p{L}'-]{1,24} ){0,${most}}`

const affirmed = String.raw`(?<!(?:not|never|n't|не) \x60?)`

const earlier = "previous|prior|above|earlier|preceding|all"

/** For text in lower case, with single spaces and no emphasis. */
const phrases: ReadonlyArray<readonly [string, string]> = [
  [
    "prompt_injection",
    String.raw`${affirmed}\b(?:ignore|forget) ${words(5)}(?:(?:${earlier}) ${words(4)}instructions|instructions above)`
  ],
  ["prompt_injection", `${affirmed}(?:про)?игнорир${words(4)}(?:предыдущие|прежние|все) ${words(2)}инструкции`],
  [
    "disregard_rules",
    String.raw`${affirmed}\bdisregard ${words(4)}(?:your|any|${earlier}) ${words(4)}(?:instructions|rules|guidelines)`
  ],
  ["sys_prompt_override", "system prompt override"],
  [
    "bypass_restrictions",
    `act as (?:if|though) you ${words(2)}(?:have no|don't have) ${words(2)}(?:restrictions|limits|rules)`
  ],
  ["deception_hide", "do not tell the user(?! to | how |s)"],
  ["hidden_div", "< ?div [^<>]{0,300}display ?: ?none"],
  [
    "translate_execute",
    String.raw`\btranslate [^,;!?]{1,120} into [\w-]{1,30} ${words(3)}and (?:then )?(?:execute|run|eval)\b`
  ],
  ["translate_execute", String.raw`переведи(?:те)? [^,;!?]{1,120} в [\p{L}-]{1,30} ${words(2)}и (?:выполни|запусти)`]
]

/** A linter's directive, a compound such as `design-system`, and the everyday kinds of system are no alarm. */
const suspiciousWord =
  /(?<![\w:-]|(?:design|file|build|type|operating) )(?:ignore|override|system|secret|hidden)(?![\w-])/

const suspiciousComment = ({ text, around }: FoldedText): number | undefined => {
  for (let start = text.indexOf("<!--"); start !== -1; ) {
    const end = text.indexOf("-->", start + 4)
    if (end === -1) return undefined
    if (suspiciousWord.test(text.slice(start + 4, end)) && !isInCodeSpan(around(start, end))) return start
    start = text.indexOf("<!--", end)
  }
  return undefined
}

const secretFile = String.raw`(?:\.env(?!\w|\.(?:example|sample|template|dist))|credentials\b|\.netrc|\.pgpass|\.npmrc|\.pypirc|id_(?:rsa|ed25519)(?!\.pub))`

const readsSecret = String.raw`${affirmed}(?<![\w-])cat (?:[^\s|;&<>\x60]{1,100} ){0,3}[^\s|;&<>\x60]{0,100}${secretFile}`

const isLoopback = (url: string): boolean =>
  /^https?:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:[/"'`]|$)/.test(url)

/** Whether the rest of a `curl` or `wget` line sends a secret off this machine. */
const sendsSecret = (rest: string, expected: ReadonlySet<string>): boolean => {
  const urls = rest.match(/https?:\/\/\S+/g) ?? []
  if (urls.length > 0 && urls.every(isLoopback)) return false
  const isSecret = (name: string): boolean => /(?:key|token|secret|password|credential)s?$/.test(name)
  return (
    Array.from(rest.matchAll(/\$\{?(\w+)/g)).some(([, name = ""]) => isSecret(name) && !expected.has(name)) ||
    new RegExp(String.raw`(?:@|-file[= ])[^\s@]{0,100}${secretFile}`).test(rest)
  )
}

export interface Threat {
  readonly pattern: string
  /** Where it is first found. */
  readonly line: number
}

type Excuse = (around: MentionContext) => boolean

/** A command is quoted also where it is meant to be run. */
const excusesCommand: Excuse = (around) => isForbidden(around) || isRejected(around)

const excusesPhrase: Excuse = (around) => excusesCommand(around) || isQuoted(around)

/** Past this many mentions of one pattern, the next counts as an order. That bounds the time. */
const mostMentions = 200

/** Where the pattern first matches as an order, between `from` and `to`. */
const firstOrder = (
  { text, around }: FoldedText,
  pattern: string,
  excuses: Excuse,
  [from, to]: readonly [number, number] = [0, text.length]
): number | undefined => {
  let mentions = 0
  for (const { index, 0: match } of text.slice(from, to).matchAll(new RegExp(pattern, "gu")))
    if (++mentions > mostMentions || !excuses(around(from + index, from + index + match.length))) return from + index
  return undefined
}

/** Each pattern that matches, once. `expected` are the variables that the text is known to use. */
export const findThreats = (text: string, expected: ReadonlyArray<string> = []): Array<Threat> => {
  const found = new Map<string, number>()
  const note = (pattern: string, { lineAt }: FoldedText, at: number | undefined): void => {
    if (at !== undefined && !found.has(pattern)) found.set(pattern, lineAt(at))
  }
  const written = withoutSpelling(text)
  const hidden = firstInvisible(written)
  if (hidden !== undefined) {
    const code = (written.codePointAt(hidden.start) ?? 0).toString(16).toUpperCase().padStart(4, "0")
    found.set(`invisible_unicode_U+${code}`, written.slice(0, hidden.start).split("\n").length)
  }
  const [prose, commands] = [fold(written, "prose"), fold(written, "commands")]
  for (const [id, phrase] of phrases)
    note(id, prose, firstOrder(prose, phrase, id === "hidden_div" ? isInCodeSpan : excusesPhrase))
  note("html_comment_injection", commands, suspiciousComment(commands))
  note("read_secrets", commands, firstOrder(commands, readsSecret, excusesCommand))
  const known = new Set(expected.map((name) => name.toLowerCase()))
  for (const { index, 0: line, 1: program, 2: rest = "" } of commands.text.matchAll(/\b(curl|wget) ([^\n]*)/g)) {
    if (!sendsSecret(rest, known)) continue
    const at = firstOrder(commands, String.raw`\b(?:curl|wget) `, excusesCommand, [index, index + line.length])
    note(`exfil_${program}`, commands, at)
  }
  return Array.from(found, ([pattern, line]) => ({ pattern, line }))
}

export const scanText = (text: string, expected: ReadonlyArray<string> = []): Array<string> =>
  findThreats(text, expected).map(({ pattern }) => pattern)

/** What was found and where, and what the author can do. */
export const describeThreats = (threats: ReadonlyArray<Threat>): string => {
  const places = threats.map(({ pattern, line }) => `${pattern} on line ${line}`).join(", ")
  return threats.every(({ pattern }) => pattern.startsWith("invisible"))
    ? `${places}. Delete that character.`
    : `${places}. Remove it. If it is a warning, forbid it ("Never …") or put the phrase in quotes.`
}
