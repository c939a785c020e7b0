/** Text for a job's input is judged by what the job does with it. A shell gets whole commands only. */
import * as Either from "effect/Either"
import { parse } from "unbash"
import type { Call, ShellContext } from "../shell/Fact.js"
import { wouldStallParser } from "../shell/walk/limits.js"
import { refusalOf } from "../terminal/Command.js"
import { CommandRefused } from "../terminal/errors.js"
import { mayChangeState } from "../terminal/ShellState.js"
import { marks } from "../text/marks.js"
import { quote, quotePosix } from "../text/shellWords.js"
import type { Analysis, Finding } from "./analyse.js"
import { analyse } from "./analyse.js"
import type { Concern, Decision } from "./decide.js"
import type { DenyList } from "./deny.js"
import { opensShell, rewriteIn } from "./interactiveShell.js"
import { rules } from "./ruleBook.js"

/** What a job has been given so far. */
export interface Typed {
  /** Earlier writes that bear on the next: those that may have changed a shell's state, or a program's last ones. */
  readonly earlier: ReadonlyArray<string>
  /** A shell's unfinished line. It stays here, because a shell would run it if its input ended. */
  readonly held: string
}

export const nothingTyped: Typed = { earlier: [], held: "" }

/** Text for a job, as the command that it amounts to. */
export interface JobInput {
  readonly command: string
  /** Decides on each way that the job may read it. The concerns' spans lie in `command`. */
  readonly weigh: (around: ShellContext, decide: (analysis: Analysis) => Decision) => Decision
}

export interface Delivery {
  readonly text: string
  /** Absent when the text is no command, and so is neither judged nor recorded. */
  readonly subject: JobInput | undefined
  /** Holds once the text is delivered. */
  readonly typed: Typed
}

const marker = "hermes-input-marker"
const rememberedLength = 16_384

const remember = (earlier: ReadonlyArray<string>, text: string): Array<string> => {
  let length = 0
  return [...earlier, text]
    .reverse()
    .filter((each) => {
      length += each.length
      return length <= rememberedLength
    })
    .reverse()
}

const defines = /\b(alias|function|cd|pushd|popd)\b|\(\s*\)|\w=/

/** When there is no room, the lines that define nothing are forgotten first. */
const rememberLine = (earlier: ReadonlyArray<string>, text: string): Array<string> => {
  if (text.length > rememberedLength) return [...earlier]
  const all = remember(earlier, text)
  if (all.length > earlier.length) return all
  const definitions = earlier.filter((line) => defines.test(line))
  return defines.test(text) ? remember(definitions, text) : definitions
}

/** Where the shell that reads the job's input starts, if there is one. */
const shellOf = (job: string, around: ShellContext): string | undefined =>
  analyse(job, { ...around, input: `${marker}\n` }).calls.find((call) => call.program === marker || opensShell(call))
    ?.cwd

/** Whether the next line would start a command of its own, and not continue a quote, a here-document or a list. */
const isWhole = (text: string): boolean => {
  if (wouldStallParser(text)) return false
  const { errors = [], commands } = parse(`${text}${marker}`)
  return errors.length === 0 && commands.at(-1)?.pos === text.length
}

const withoutFindingsOf = (before: Analysis, after: Analysis): Analysis => {
  const keyOf = ({ rule, start, end }: Finding): string => `${rule.id} ${start} ${end}`
  const known = new Set(before.findings.map(keyOf))
  const findings = after.findings.filter((finding) => !known.has(keyOf(finding)))
  const callKey = ({ name, args, start }: Call): string => JSON.stringify([start, name, args])
  const judged = new Set(before.calls.map(callKey))
  return { ...after, findings, calls: after.calls.filter((call) => !judged.has(callKey(call))) }
}

const relocate = (decision: Decision, place: (concern: Concern) => Pick<Concern, "start" | "end">): Decision => {
  const move = (concern: Concern): Concern => ({ ...concern, ...place(concern) })
  return { ...decision, concerns: decision.concerns.map(move), open: decision.open.map(move) }
}

const distinct = (concerns: ReadonlyArray<Concern>): Array<Concern> => [
  ...new Map(concerns.map((concern) => [`${concern.rule} ${concern.start} ${concern.end}`, concern])).values()
]

const strictest = (left: Decision, right: Decision): Decision => {
  const rank = ({ verdict }: Decision): number => ["allow", "ask", "block"].indexOf(verdict)
  if (rank(left) !== rank(right)) return rank(left) > rank(right) ? left : right
  return {
    ...(left.concerns.length > 0 ? left : right),
    concerns: distinct([...left.concerns, ...right.concerns]),
    open: distinct([...left.open, ...right.open]),
    needsPerson: left.needsPerson || right.needsPerson
  }
}

const unknownCommand = rules.filter(({ hazard }) => hazard === "unknown command")

const shellInput = (text: string, earlier: string, cwd: string): JobInput => ({
  command: text,
  weigh: (around, decide) => {
    const start = { ...around, cwd, complete: false }
    // A shell may have been left or replaced since, so the text is also judged with nothing assumed.
    const alone = analyse(text, earlier === "" ? start : { ...start, cwd: marks.plainText })
    const at = rewriteIn(text, alone.calls)
    const unknown = at < 0 ? [] : unknownCommand.map((rule) => ({ rule, start: at, end: at + 1, calls: [undefined] }))
    const decision = decide({ ...alone, findings: [...alone.findings, ...unknown] })
    if (earlier === "") return decision
    const following = decide(withoutFindingsOf(analyse(earlier, start), analyse(earlier + text, start)))
    const inText = ({ start, end }: Concern): Pick<Concern, "start" | "end"> =>
      start < earlier.length
        ? { start: 0, end: text.length }
        : { start: start - earlier.length, end: end - earlier.length }
    return strictest(decision, relocate(following, inText))
  }
})

const forShell = (typed: Typed, data: string, cwd: string): Either.Either<Delivery, CommandRefused> => {
  // Ctrl-C, Ctrl-D and Ctrl-Z.
  if (["\x03", "\x04", "\x1a"].includes(data))
    return Either.right({ text: data, subject: undefined, typed: { ...typed, held: "" } })
  const all = typed.held + data.replace(/\r\n?/g, "\n")
  const text = all.slice(0, all.lastIndexOf("\n") + 1)
  const held = all.slice(text.length)
  if (/^[ \n]*$/.test(text)) return Either.right({ text, subject: undefined, typed: { ...typed, held } })
  if (!isWhole(text)) {
    const reason =
      "this job is a shell, and the text is not a whole command. Nothing was written. Send each command in one write, or start the program that the text is for as a job of its own."
    return Either.left(new CommandRefused({ reason }))
  }
  return Either.right({
    text,
    subject: shellInput(text, typed.earlier.join(""), cwd),
    typed: { earlier: mayChangeState(text) ? rememberLine(typed.earlier, text) : typed.earlier, held }
  })
}

const forProgram = (job: string, typed: Typed, data: string, around: ShellContext, deny: DenyList): Delivery => {
  const readings = (now: ShellContext): Array<Analysis> => {
    const unfed = analyse(job, { ...now, input: "" })
    // A statement may be split over writes, and an earlier write may have opened a comment.
    return [...new Set([data, typed.earlier.join("") + data])].map((input) =>
      withoutFindingsOf(unfed, analyse(job, { ...now, input: input.replace(/\r\n?/g, "\n") }))
    )
  }
  const placeOf = ({ name, start }: Call): string => `${start} ${name}`
  const ofTheJob = new Set(analyse(job, around).calls.map(placeOf))
  // Any command that the text starts may match a project's rule. The job's own were judged when it started.
  const isData = (analysis: Analysis): boolean =>
    analysis.findings.length === 0 &&
    analysis.calls.every((call) => ofTheJob.has(placeOf(call))) &&
    deny(analysis).length === 0
  if (readings(around).every(isData))
    return { text: data, subject: undefined, typed: { ...typed, earlier: remember(typed.earlier, data) } }
  const lead = "printf %s "
  const word = /[^\P{Cc}\n\t]/u.test(data) ? quote(data) : quotePosix(data)
  const weigh: JobInput["weigh"] = (now, decide) =>
    relocate(readings(now).map(decide).reduce(strictest), () => ({
      start: lead.length,
      end: lead.length + word.length
    }))
  return { text: data, subject: { command: `${lead}${word} | ${job}`, weigh }, typed: nothingTyped }
}

export const planInput = (
  job: string,
  typed: Typed,
  data: string,
  around: ShellContext,
  deny: DenyList
): Either.Either<Delivery, CommandRefused> => {
  const refusal = refusalOf(typed.held + data)
  if (refusal !== undefined) return Either.left(refusal)
  const cwd = shellOf(job, around)
  return cwd === undefined ? Either.right(forProgram(job, typed, data, around, deny)) : forShell(typed, data, cwd)
}
