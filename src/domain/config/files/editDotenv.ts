import { lineEndingOf } from "./encoding.js"
import { parseDotenv } from "./parseDotenv.js"

const quote = (value: string): string => {
  if (/^[\w@%+=:,./~-]*$/.test(value)) return value
  if (!/[\r\n]/.test(value)) return `'${value.replace(/[\\']/g, "\\$&")}'`
  return `"${value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`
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
