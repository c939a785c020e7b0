import type { Call, RunContext, Span, Word } from "../Fact.js"
import type { Language } from "./code/languages.js"
import type { Flag } from "./options.js"
import { names } from "./options.js"

/** What one command runs in its turn. */
export type Payload =
  | { readonly argv: ReadonlyArray<Word> }
  | { readonly code: Word; readonly language: Language }
  /** A file named `-` is the standard input. */
  | { readonly file: Word; readonly language: Language }

export type Launch = Payload & {
  readonly elevated?: boolean
  readonly feeder?: RunContext["feeder"]
  /** It runs on another machine, or in a container. */
  readonly elsewhere?: "host" | "container"
  readonly cwd?: string | undefined
  /** `NAME=value`. */
  readonly env?: ReadonlyArray<string>
  /** The exports may not reach it. */
  readonly cleared?: boolean
  readonly stdin?: string
  /** `$0`, `$1` and so on. */
  readonly parameters?: ReadonlyArray<string>
}

/** What a launcher may need to know besides its arguments. */
export interface LauncherContext {
  variable(name: string): string
  read(path: string): string
}

export type Launcher = (call: Call, knowledge: LauncherContext) => ReadonlyArray<Launch>

export const wordAt = (text: string, { start, end }: Span): Word => ({ text, start, end, splits: false })

export const together = (words: ReadonlyArray<Word>): Word => ({
  text: words.map(({ text }) => text).join(" "),
  start: words[0]?.start ?? 0,
  end: words.at(-1)?.end ?? 0
})

/** The arguments from the operand of this index on. */
export const fromOperand = ({ words, options }: Call, index: number): Array<Word> =>
  words.slice(options.places[index] ?? words.length)

export const flagsNamed = ({ options }: Call, list: string): Array<Flag> =>
  options.flags.filter(({ 0: name }) => names(list).includes(name))

/** The values of these flags, each with its place. */
export const flagWords = (call: Call, list: string): Array<Word> =>
  flagsNamed(call, list).map(([, value = "", , to]) => wordAt(value, call.words[to] ?? call))

export const afterDashes = ({ words, args }: Call): Array<Word> =>
  args.includes("--") ? words.slice(args.indexOf("--") + 1) : []

export const asScript = (code: Word): Payload => ({ code, language: "shell" })

/** Words that a shell will read once more, joined with spaces. Plain ones mean the same as they did. */
export const reread = (words: ReadonlyArray<Word>): Payload =>
  words.every(({ text }, at) => (at === 0 ? /^[\w./-]+$/ : /^[\w@%+=:,./\ufdd7-]+$/).test(text)) &&
  words[0]?.text !== "eval"
    ? { argv: words }
    : asScript(together(words))

/** With no command, a launcher starts a shell, which reads its input. */
export const orShell = (words: ReadonlyArray<Word>, call: Call): Payload =>
  words.length > 0 ? { argv: words } : { file: wordAt("-", call), language: "shell" }

/** What follows one of these flags, whatever else the program's syntax is. */
export const following = ({ words }: Call, flags: RegExp): Array<Word> => {
  const found: Array<Word> = []
  words.forEach((word, at) => {
    const cut = word.text.indexOf("=")
    if (!flags.test(cut < 0 ? word.text : word.text.slice(0, cut))) return
    const value = cut < 0 ? words[at + 1] : wordAt(word.text.slice(cut + 1), word)
    if (value !== undefined) found.push(value)
  })
  return found
}
