/** The text of `cron/jobs.json`. Whatever is in it comes out again, understood or not. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { Node, ParseError } from "jsonc-parser"
import { parseTree, printParseErrorCode } from "jsonc-parser"
import { decodeText, undecodedLine } from "../text/encoding.js"
import { showTime } from "./zones.js"

export interface JobsFile {
  /** The other keys at the top. */
  readonly rest: Readonly<Record<string, unknown>>
  readonly entries: ReadonlyArray<unknown>
}

/** A chat's id can have more digits than a number holds. */
const dataOf = ({ type, children = [], value, offset, length }: Node, text: string): unknown => {
  if (type === "array") return children.map((child) => dataOf(child, text))
  if (type === "object")
    return Object.fromEntries(children.map(({ children: pair = [] }) => pair.map((part) => dataOf(part, text))))
  const digits = type === "number" ? text.slice(offset, offset + length) : ""
  return /^-?\d{16,}$/.test(digits) ? BigInt(digits) : value
}

/** Slower than `JSON.parse`, whose errors quote the text and give no line. */
const parseExactly = (text: string): Either.Either<unknown, string> => {
  const errors: Array<ParseError> = []
  const tree = parseTree(text, errors, { disallowComments: true })
  if (errors[0] === undefined) return Either.right(tree && dataOf(tree, text))
  const fault = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&")
  const line = text.slice(0, errors[0].offset).split(/\r\n?|\n/).length
  return Either.left(`it is not JSON (line ${line}: ${fault.toLowerCase()})`)
}

const parseJson = (text: string): Either.Either<unknown, string> => {
  const quick = /[:,[]\s*-?\d{16}/.test(text) ? undefined : Either.try((): unknown => JSON.parse(text))
  if (quick?._tag === "Right") return Either.right(quick.right)
  return Either.flatMap(
    Either.try({ try: () => parseExactly(text), catch: () => "it nests too deeply" }),
    (read) => read
  )
}

/** On the left, why it cannot be read. */
export const parseJobs = (bytes: Uint8Array): Either.Either<JobsFile, string> => {
  const decoded = decodeText(bytes)
  const [text, line] = [decoded.text, undecodedLine(decoded)]
  if (line !== undefined) return Either.left(`line ${line} is not text in UTF-8, so save the file as UTF-8`)
  return Either.flatMap(parseJson(text.trim() === "" ? "[]" : text), (value): Either.Either<JobsFile, string> => {
    if (Array.isArray(value)) return Either.right({ rest: {}, entries: value })
    if (Predicate.isRecord(value) && (Array.isArray(value.jobs) || Object.keys(value).length === 0))
      return Either.right({ rest: value, entries: Array.isArray(value.jobs) ? value.jobs : [] })
    return Either.left('it must hold a list of jobs, as in {"jobs": []}')
  })
}

/** `mark` is a word that the file does not hold. Hermes Agent reads only UTF-8, so the old encoding is not kept. */
export const showJobs = ({ rest, entries }: JobsFile, now: number, mark: string): string => {
  const file = { ...rest, jobs: entries, updated_at: showTime(now, "UTC") }
  const text = JSON.stringify(file, (_, value: unknown) => (typeof value === "bigint" ? mark + value : value), 2)
  return `${text.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1")}\n`
}
