/** Terminal escape sequences in a command's output. */
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what it finds.

/** A longer title or link is not taken for an escape. */
export const longestEscape = 4100

const whole = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,4096}(?:\x07|\x1b\\)|[ -/]*[0-Z\\^-~])/g

const unfinished = /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)$/

export const withoutEscapes = (text: string): string => text.replace(whole, "")

/** The start of an escape that the text ends in, or nothing. A terminal would take what follows for its rest. */
export const openEscape = (text: string): string => unfinished.exec(text.slice(-longestEscape))?.[0] ?? ""

/** The text up to a cut, without the escape that the cut goes through. */
export const beforeCut = (head: string): string => head.slice(0, head.length - openEscape(head).length)

/** The text after a cut, likewise. `cut` is what came just before it. */
export const afterCut = (cut: string, tail: string): string => {
  const start = openEscape(cut)
  const [split] = (start + tail.slice(0, longestEscape)).matchAll(whole)
  return start !== "" && split?.index === 0 ? tail.slice(split[0].length - start.length) : tail
}
