/**
 * The syntax of `ssh_config`. The `ssh-config` package is not used, because it gives no line numbers and differs from
 * OpenSSH on single quotes, an escaped space and a `#` inside a word.
 */
import * as Either from "effect/Either"

export interface Directive {
  /** In lower case. */
  readonly keyword: string
  /** The keyword as it is written. */
  readonly name: string
  readonly values: ReadonlyArray<string>
  /** `file:line`. */
  readonly place: string
}

/** A failure is a sentence or two with the place, the cause and the fix. */
export type Read<A> = Either.Either<A, string>

export const refuse = ({ place, name }: Directive, problem: string): Read<never> =>
  Either.left(`${place}: ${name} ${problem}`)

const word = /#.*|(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s"'])+|["']/g

const unescaped = (text: string): string => text.replace(/\\(["'\\])/g, "$1")

const unquoted = (text: string): string =>
  text.replace(
    /\\(["'\\ ])|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'/g,
    (_, escaped?: string, double?: string, single = "") => escaped ?? unescaped(double ?? single)
  )

export const parseDirectives = (file: string, text: string): Read<Array<Directive>> =>
  Either.all(
    text.split("\n").flatMap((line, index) => {
      const [, name, rest = ""] = /^([^\s=#][^\s=]*)\s*=?(.*)$/s.exec(line.trim()) ?? []
      if (name === undefined) return []
      const words = (rest.match(word) ?? []).filter((each) => !each.startsWith("#"))
      const directive = {
        keyword: name.toLowerCase(),
        name,
        values: words.map(unquoted),
        place: `${file}:${index + 1}`
      }
      if (words.length === 0) return [refuse(directive, "has no value. Give it one, or remove the line.")]
      const isOpen = words.some((each) => each === '"' || each === "'")
      return [isOpen ? refuse(directive, "has a quote that is not closed. Close it.") : Either.right(directive)]
    })
  )
