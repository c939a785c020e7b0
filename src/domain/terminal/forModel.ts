import { afterCut, beforeCut, withoutEscapes } from "../text/escapes.js"

export const maxModelCharacters = 50_000

/**
 * What to collect for that many characters. Redaction comes before the last cut, so a secret that an earlier cut
 * halved lies in the part that is left out.
 */
export const collectedBytes: number = 5 * maxModelCharacters

/** A terminal's output as plain lines: without colours, cursor moves, or the carriage returns that end lines. */
export const plainText = (output: string): string => withoutEscapes(output).replace(/(?<!\r)\r+\n/g, "\n")

const wholeCharacters = (text: string): string => text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "")

/** The head and the tail of a text that is too long for a model. */
export const headAndTail = (text: string): string => {
  if (text.length <= maxModelCharacters) return text
  const note = "\n[… the middle is left out. To see it, write the output to a file and search that …]\n"
  const half = Math.floor((maxModelCharacters - note.length) / 2)
  return (
    wholeCharacters(beforeCut(text.slice(0, half))) +
    note +
    wholeCharacters(afterCut(text.slice(0, -half), text.slice(-half)))
  )
}
