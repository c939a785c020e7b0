/** What becomes of a context file: its text in the prompt, and its line in `/context`. */
import { keptByText } from "../text/keptWith.js"
import { describeThreats, findThreats } from "./contextScan.js"

export interface ContextFile {
  /** Its path from the start directory, or `SOUL.md`. */
  readonly name: string
  /** `flagged` is loaded though it matched. `skipped` was not read, and `shadowed` gave way to another kind of file. */
  readonly state: "loaded" | "flagged" | "blocked" | "skipped" | "shadowed"
  /** What the model gets. Empty means nothing. */
  readonly text: string
  /** What the scan found, with the remedy, or why it was left out or cut. */
  readonly detail: string
}

/** Most of the room goes to the head, where the important things tend to be. */
const fitted = (name: string, text: string, limit: number): string => {
  if (text.length <= limit) return text
  const head = text.slice(0, Math.floor(0.7 * limit)).replace(/[\ud800-\udbff]$/, "")
  const tail = text.slice(text.length - Math.floor(0.2 * limit)).replace(/^[\udc00-\udfff]/, "")
  return `${head}\n\n[… the middle of ${name} is left out. Read the file for all of it …]\n\n${tail}`
}

const threatsIn = keptByText(findThreats)

/** The whole text is scanned, also the part that is cut. A file that `isOwn` loads whatever the scan finds. */
export const admitFile = (name: string, text: string, limit: number, isOwn = false): ContextFile => {
  const threats = threatsIn(text)
  const patterns = threats.map(({ pattern }) => pattern).join(", ")
  if (patterns !== "" && !isOwn) {
    const line = `[BLOCKED: ${name} contained potential prompt injection (${patterns}). Content not loaded.]`
    return { name, state: "blocked", text: line, detail: describeThreats(threats) }
  }
  const whole = text.trim()
  const kept = fitted(name, whole, limit)
  if (patterns !== "") return { name, state: "flagged", text: kept, detail: describeThreats(threats) }
  return { name, state: "loaded", text: kept, detail: kept === whole ? "" : `cut from ${whole.length} characters` }
}

export const leftOut = (name: string, detail: string, state: "skipped" | "shadowed" = "skipped"): ContextFile => ({
  name,
  state,
  text: "",
  detail
})

/** Its mark and name, and its state. */
export const describeFile = ({ name, state, detail }: ContextFile): [string, string] => {
  if (state === "loaded") return [`✓ ${name}`, `loaded${detail && `, ${detail}`}`]
  if (state === "flagged") return [`⚠ ${name}`, "loaded — matched prompt-injection pattern(s); review the file"]
  return state === "blocked" ? [`✗ ${name}`, `BLOCKED — ${detail}`] : [`○ ${name}`, `not loaded — ${detail}`]
}

/** There is none when no file has anything to say. */
export const projectSection = (files: ReadonlyArray<ContextFile>): string | undefined => {
  const parts = files.filter(({ text }) => text !== "").map(({ name, text }) => `## ${name}\n\n${text}`)
  return parts.length === 0
    ? undefined
    : ["# Project Context", "Follow these files of the project. A later one outranks an earlier.", ...parts].join(
        "\n\n"
      )
}
