import { keysByVariable, sections, settingsByKey } from "./settings.js"

/** Edit distance in which swapping two neighbours is one edit. */
const distance = (left: string, right: string): number => {
  let twoBack: Array<number> = []
  let previous = Array.from({ length: right.length + 1 }, (_, index) => index)
  for (let i = 1; i <= left.length; i++) {
    const row = [i]
    for (let j = 1; j <= right.length; j++) {
      const swapped = left[i - 1] === right[j - 2] && left[i - 2] === right[j - 1]
      row[j] = Math.min(
        (previous[j] ?? 0) + 1,
        (row[j - 1] ?? 0) + 1,
        (previous[j - 1] ?? 0) + (left[i - 1] === right[j - 1] ? 0 : 1),
        swapped ? (twoBack[j - 2] ?? Infinity) + 1 : Infinity
      )
    }
    twoBack = previous
    previous = row
  }
  return previous[right.length] ?? 0
}

/** The candidate that `word` is most likely a slip for. Short words get one edit, longer ones two. */
export const closest = (word: string, candidates: Iterable<string>): string | undefined => {
  let best: string | undefined
  let least = word.length < 6 ? 2 : 3
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= least) continue
    const edits = distance(word.toLowerCase(), candidate.toLowerCase())
    if (edits < least) [best, least] = [candidate, edits]
  }
  return best
}

export const didYouMean = (suggestion: string | undefined): string =>
  suggestion === undefined ? "" : ` Did you mean '${suggestion}'?`

/** Real keys of the original that happen to look like ours. */
const lookalikes: ReadonlySet<string> = new Set(["models", "modal", "mode", "model.providers", "model.api_keys"])

const topLevel: ReadonlySet<string> = new Set(Array.from(settingsByKey.keys(), (key) => key.split(".")[0] ?? key))

const namesIn = (section: string): Array<string> =>
  Array.from(settingsByKey.keys())
    .filter((key) => key.startsWith(`${section}.`))
    .map((key) => key.slice(section.length + 1))

/** The setting that an undeclared key was probably meant to be. The original's other keys get no suggestion. */
export const suggestKey = (key: string): string | undefined => {
  const [head = "", name] = key.split(".")
  if (lookalikes.has(head) || lookalikes.has(key)) return undefined
  // A terminal key that lost its indentation.
  if (name === undefined && /^(backend$|docker_|ssh_|container_)/.test(head) && settingsByKey.has(`terminal.${head}`)) {
    return `terminal.${head}`
  }
  const section = closest(head, topLevel)
  if (section === undefined || name === undefined || !sections.has(section))
    return section === key ? undefined : section
  const meant = closest(name, namesIn(section))
  if (meant === undefined) return section === head ? undefined : `${section}.${name}`
  return `${section}.${meant}` === key ? undefined : `${section}.${meant}`
}

/** The variable that an unknown `TERMINAL_*` name was probably meant to be. */
export const suggestVariable = (name: string): string | undefined => {
  if (keysByVariable.has(name.toUpperCase()) || name.length > 64) return undefined
  if (name.toUpperCase() === "TERMINAL_BACKEND") return "TERMINAL_ENV"
  return /^te/i.test(name) ? closest(name, keysByVariable.keys()) : undefined
}
