/** A text in the one form that the scan reads, which still knows its lines. */
import type { MentionContext } from "./mentions.js"

export interface FoldedText {
  readonly text: string
  /** The line of the text as written, from 1. */
  readonly lineAt: (offset: number) => number
  readonly around: (start: number, end: number) => MentionContext
}

/** How far around a match is read. */
const reach = 300
const longestList = 30

const listItem = /^(?:[-+*•]|\d+[.)]) /

/** Lower case and single spaces. In `prose`, emphasis goes and a line break is a space. */
export const fold = (written: string, as: "prose" | "commands"): FoldedText => {
  const lines = written
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("’", "'")
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/\s+/g, " ").trim())
  const starts: Array<number> = []
  let text = ""
  for (const line of lines) {
    starts.push(text.length)
    const continues = line.endsWith("\\")
    const kept = (continues ? line.slice(0, -1) : line).replace(as === "prose" ? /[*_]/g : /\*\*/g, "")
    const single = kept.replace(/ +/g, " ").trim()
    if (single !== "") text += single + (as === "prose" || continues ? " " : "\n")
  }
  const indexAt = (offset: number): number => {
    let [low, high] = [0, starts.length - 1]
    while (low < high) {
      const middle = Math.ceil((low + high) / 2)
      if ((starts[middle] ?? 0) <= offset) low = middle
      else high = middle - 1
    }
    return low
  }
  const opensBlock = (at: number): boolean =>
    /^#|^$/.test(lines[at - 1] ?? "") || /^#|^$/.test(lines[at] ?? "") || listItem.test(lines[at] ?? "")
  const leadOf = (item: number): string => {
    if (!listItem.test(lines[item] ?? "")) return ""
    const line = lines.slice(Math.max(0, item - longestList), item).findLast((each) => each && !listItem.test(each))
    const lead = line?.slice(-reach).replace(/[*_]/g, "") ?? ""
    return /^#|:$/.test(lead) ? lead : ""
  }
  const around = (start: number, end: number): MentionContext => {
    let [first, next] = [indexAt(start), indexAt(end - 1) + 1]
    while (!opensBlock(first) && start - (starts[first] ?? 0) < reach) first--
    while (!opensBlock(next) && (starts[next] ?? 0) - end < reach) next++
    const part = (from: number, to: number): string => text.slice(from, to).replaceAll("\n", " ")
    return {
      before: part(Math.max(starts[first] ?? 0, start - reach), start),
      after: part(end, Math.min(starts[next] ?? text.length, end + reach)).trimEnd(),
      lead: leadOf(first)
    }
  }
  return { text, lineAt: (offset) => indexAt(offset) + 1, around }
}
