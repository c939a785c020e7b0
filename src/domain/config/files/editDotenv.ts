import { lineEndingOf } from "../../text/encoding.js"
import { parseDotenv } from "./parseDotenv.js"

const inDoubleQuotes = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\r", "\\r")}"`

/**
 * In a form that a shell, python-dotenv and our parser read alike. They share none for `$` or a backtick beside a single
 * quote or two backslashes, nor for a final backslash. Such a value is written in pieces as for a shell, which
 * python-dotenv skips. A shell reads a carriage return as `\r`.
 */
const quote = (value: string): string => {
  if (/^(?!=)[\w@%+=:,./-]*$/.test(value)) return value
  if (!/['\r]|\\\\|\\$/.test(value)) return `'${value}'`
  if (!/\$(?! |$)|`|\\$/.test(value)) return inDoubleQuotes(value)
  return `'${value.replace(/['\\\r]+/g, (run) => `'${inDoubleQuotes(run)}'`)}'`
}

/** Changes the value that wins for `name`, or adds a line. Every other byte stays. */
export const setInDotenv = (text: string, name: string, value: string): string => {
  const entry = parseDotenv("", text).entries.findLast((candidate) => candidate.name === name)
  if (entry !== undefined) {
    const [start, end] = entry.valueSpan
    return `${text.slice(0, start)}${quote(value)}${text[end] === "#" ? " " : ""}${text.slice(end)}`
  }
  const ending = lineEndingOf(text)
  return `${text}${/(^|[\r\n])$/.test(text) ? "" : ending}${name}=${quote(value)}${ending}`
}

/** Removes every line that sets `name`. */
export const unsetInDotenv = (text: string, name: string): string =>
  parseDotenv("", text)
    .entries.filter((entry) => entry.name === name)
    .reduceRight((rest, { span }) => rest.slice(0, span[0]) + rest.slice(span[1]), text)
