/** What a call says that it will do, read from its subcommands, its flags and its own name. */
import type { Call } from "../../shell/Fact.js"
import type { ProgramKind } from "./programs.js"
import { kindOf } from "./programs.js"
import type { Sense } from "./verbs.js"
import { isBareVerb, isPlainVerb, partsOf, senseOf } from "./verbs.js"

const switches =
  /^-(y|q|v+|-(force|yes|quiet|verbose|debug|json|insecure|all|confirm|recursive|no-[\w-]+|non-interactive))$/

/** The operands that can be subcommands. One that follows a flag is taken for its value, and after `--` comes another command. */
export const subcommandsOf = ({ options: { operands, places, flags }, args }: Call): Array<string> =>
  operands.slice(0, 12).filter((word, at) => {
    const place = places[at] ?? 0
    if (place > (places[0] ?? 0) && args.lastIndexOf("--", place) > (places[0] ?? 0)) return false
    if (flags.length === 0) return true
    const flag = flags.findLast(({ 3: to }) => to === place - 1)
    const before = args[place - 1] ?? ""
    if (flag === undefined || flag[1] !== undefined || before.includes("=") || switches.test(before)) return true
    // In `tool --flag delete NAME`, nothing else could be the subcommand.
    return (
      at === 0 && places[1] === place + 1 && senseOf(word) === "destroy" && senseOf(operands[1] ?? "") === undefined
    )
  })

/** Words that are a verb in one tool, and a group of verbs in the next. */
const verbOrGroup =
  /^(run|tests?|search|query|logs?|build|deploy|backup|trigger|sync|mirror|check|cache|config|push|apply)$/

/** What these name is on this machine, and can be made again. */
const disposable =
  /^(caches?|config|completions?|alias(es)?|extensions?|plugins?|components?|toolchains?|themes?|hooks|deps|modules|dist|tmp|temp|telemetry|emulators?|local|dev)$/

const isDisposable = (word: string): boolean =>
  /[:_A-Z\x80-\uffff-]/.test(word)
    ? word.split(":").some((name) => partsOf(name).some((part) => disposable.test(part)))
    : disposable.test(word)

/** The client's own settings. */
const isOfTheClient = (word: string): boolean =>
  /^(config|completions?|alias|extensions?|components|telemetry|analytics|emulators|local|dev|auth)$/.test(word)

const counts: Readonly<Record<ProgramKind, ReadonlyArray<Sense | undefined>>> = {
  service: ["destroy", "remove", "discard", "disrupt"],
  unknown: ["destroy", "remove"],
  script: ["destroy"],
  none: []
}

/** The first verb among the subcommands. */
export const verbIn = (words: ReadonlyArray<string>, kind: ProgramKind): Sense | undefined => {
  let isPastAVerb = false
  for (let at = 0; at < Math.min(words.length, kind === "service" ? 7 : 4); at++) {
    const word = words[at] ?? ""
    if (
      kind === "service"
        ? at === 0 && isOfTheClient(word)
        : isDisposable(word) || /^(run|tests?|search|logs?)(:|$)/.test(word)
    )
      return "look"
    const sense = senseOf(word)
    // `restore describe` and `archive list` name a group.
    const isGroup = sense === "disrupt" && isBareVerb(words[at + 1] ?? "")
    if (sense !== undefined && !isGroup && (!isPastAVerb || sense === "look" || isPlainVerb(word)))
      // Alone, `remove` is as likely a file or a folder.
      return kind === "unknown" && sense === "remove" && words.length === 1 && isBareVerb(word) ? undefined : sense
    isPastAVerb ||= verbOrGroup.test(word)
  }
  return undefined
}

const isOn = ({ args }: Call, [, value, , to]: Call["options"]["flags"][number]): boolean =>
  !/^(false|no|0|never|prompt)$/i.test((value ?? args[to + 1] ?? "").slice(0, 8))

/** As written, so that `-wipe-data` is one flag and not a cluster. */
const hasFlagLike = (call: Call, pattern: RegExp): boolean =>
  call.options.flags.some((flag) => {
    const word = (call.args[flag[2]] ?? "").slice(0, 80)
    const cut = word.indexOf("=")
    return pattern.test(cut < 0 ? word : word.slice(0, cut)) && isOn(call, flag)
  })

const deletingFlag = /^--?(delete|destroy|purge|wipe|erase)(-?(all|data|everything|db|database))?$/
const removingFlag =
  /^--?(delete|destroy|purge|wipe|erase|remove|drop|truncate|prune|expunge)(?!.*(protect|after|polic))(-|$)/

/** In these, such a flag edits a list or tidies up, as in `gh pr merge --delete-branch`. */
const editsWithFlags = /^(gh|glab|tea|az|gcloud|aws)$/

const byFlag = (call: Call, kind: ProgramKind): boolean =>
  kind === "service"
    ? !editsWithFlags.test(call.program) && hasFlagLike(call, removingFlag)
    : hasFlagLike(call, deletingFlag)

/** A copy that also deletes, at its destination, what the source lacks. */
export const mirrorsDeletions = (call: Call): boolean =>
  kindOf(call) !== "none" &&
  hasFlagLike(call, /^--(delete|remove|prune)(-|$)/) &&
  subcommandsOf(call)
    .slice(0, 3)
    .some((word) => /^(r?sync|bisync|mirror)$/.test(word))

/** Where a tool's word means less than elsewhere: it saves, rebuilds an index, or makes a new thing beside the old. */
const milder: ReadonlyArray<RegExp> = [
  /^(nodetool|rndc) (flush|cleanup|rebuild)/,
  /^(restic|borg|kopia|duplicity|borgmatic|tmutil|barman|wal-g) (\S+ )?(restore|rebuild)/,
  /^(aws \S+ restore-|az .*(server|db) restore$|az account clear)/,
  /^(nats|rpk|hcloud|doctl) (context|profile) /,
  /^(gh|glab) (search|(pr|mr|repo) revert)/,
  /^(supabase stop|(supabase|vercel|netlify|railway) unlink)$/
]
const readIntent = (call: Call): Sense | undefined => {
  const kind = kindOf(call)
  if (kind === "none" || (kind !== "service" && call.args.length === 0)) return undefined
  const { program } = call
  const all = subcommandsOf(call)
  // The AWS CLI always takes a service, then a verb.
  const words = program === "aws" ? all.slice(1, 2) : all
  const own = kind === "service" && /-(delete|remove|reset)\b/.test(program) ? "destroy" : undefined
  const verb = own ?? verbIn(words, kind)
  if (counts[kind].includes(verb))
    return milder.some((form) => form.test([program, ...all].join(" "))) ? undefined : verb
  return verb !== "look" && byFlag(call, kind) ? "destroy" : undefined
}

let last: { readonly call: Call; readonly sense: Sense | undefined } | undefined

/** Absent means that it names no harm. Several rules ask about one call in a row. */
export const intentOf = (call: Call): Sense | undefined => {
  if (last?.call !== call) last = { call, sense: readIntent(call) }
  return last.sense
}

/** The name of the package script that a call runs, which says what it does as a subcommand would. */
export const packageScriptOf = ({ program, options: { operands } }: Call): string | undefined => {
  const [first = "", second] = operands
  if (/^run(-script)?$/.test(first)) return second
  return program !== "npm" && first.includes(":") ? first : undefined
}
