/** Reads a log line by line, and names each place where its chain is broken. */
import type { Head, Link } from "./chain.js"
import { emptyHead, linkOf } from "./chain.js"
import { isUnfinished } from "./parseLines.js"

interface Position {
  readonly file: string
  readonly line: number
}

export interface ChainFault extends Position {
  readonly fault: "changed" | "removed" | "reordered" | "added" | "unreadable"
  readonly detail: string
}

export interface ChainReport {
  /** In the order of the log. Only the first hundred are listed. */
  readonly faults: ReadonlyArray<ChainFault>
  readonly entries: number
  /** Lines from before the chain began, which nothing covers. */
  readonly unchained: number
  /** Lines whose writer was killed. */
  readonly unfinished: number
  readonly last: Link | null
}

export interface ChainCheck {
  /** Takes the next lines of a file. The first call for a file may have none. */
  readonly read: (file: string, text: string) => void
  readonly unreadable: (file: string, reason: string) => void
  readonly finish: () => ChainReport
}

/** Entries that were due at a position. They were removed, unless they turn up later. */
interface Gap extends Position {
  readonly from: number
  readonly to: number
  found: number
}

const mostFaults = 100

const faultOf = ({ file, line, from, to, found }: Gap): ChainFault => {
  const [entries, s] = from === to ? [`entry ${from}`, "s"] : [`entries ${from} to ${to}`, ""]
  return found > to - from
    ? { file, line, fault: "reordered", detail: `${entries} belong${s} here, and come${s} later` }
    : { file, line, fault: "removed", detail: `${entries} belong${s} here, and ${s ? "is" : "are"} missing` }
}

/** `head` is absent where its file is. */
export const checkChain = (head: Head | undefined): ChainCheck => {
  const found: Array<ChainFault | Gap> = []
  const first = head?.first ?? emptyHead.first
  const counts = { entries: 0, unchained: 0, unfinished: 0 }
  let at: Position = { file: "", line: 0 }
  let last: (Link & Position) | undefined
  /** The lines since `last` that may have been entries: those already named, and those that look unfinished. */
  let [named, cut]: [number, Array<Position>] = [0, []]

  const note = (fault: ChainFault | Gap): void => void (found.length < mostFaults && found.push(fault))
  const changed = ({ file, line }: Position, detail: string): void => note({ file, line, fault: "changed", detail })

  /** Accounts for the entries between `last` and the one with this number. */
  const reach = (seq: number): void => {
    const from = (last === undefined ? first : last.seq + 1) + named
    const spoilt = cut.slice(0, Math.max(0, seq - from))
    for (const position of spoilt) changed(position, "the line is cut off")
    counts.unfinished += cut.length - spoilt.length
    if (from + spoilt.length < seq) note({ ...at, from: from + spoilt.length, to: seq - 1, found: 0 })
    named = 0
    cut = []
  }

  const take = (line: string): void => {
    const link = linkOf(line)
    const isOld = last === undefined && named === 0 && !/"(prev|hash)":"[\da-f]{64}"/.test(line)
    if (link === undefined && isUnfinished(line)) cut.push(at)
    else if (link === undefined && isOld) counts.unchained++
    else if (link === undefined || !link.isIntact()) {
      if (link === undefined) note({ ...at, fault: "added", detail: "the line has no hash" })
      else changed(at, "the line does not match its hash")
      named++
    } else if (last !== undefined && link.seq <= last.seq) {
      const gap = found.find((each): each is Gap => "to" in each && each.from <= link.seq && link.seq <= each.to)
      if (gap !== undefined) gap.found++
      else note({ ...at, fault: "added", detail: `there already is an entry ${link.seq}` })
    } else {
      if (last !== undefined && link.seq === last.seq + 1 && link.prev !== last.hash)
        changed(last, "the next entry records another hash for it")
      if (link.seq === head?.seq && link.hash !== head.hash) changed(at, "the head file records another hash for it")
      reach(link.seq)
      last = { ...at, seq: link.seq, hash: link.hash }
      counts.entries++
    }
  }

  return {
    read: (file, text) => {
      if (file !== at.file) at = { file, line: 0 }
      for (const raw of text === "" ? [] : text.replace(/\n$/, "").split("\n")) {
        at = { file, line: at.line + 1 }
        // Trimming also takes a byte-order mark and a carriage return.
        const line = raw.trim()
        if (line !== "") take(line)
      }
    },
    unreadable: (file, detail) => note({ file, line: 1, fault: "unreadable", detail }),
    finish: () => {
      at = { ...at, line: at.line + 1 }
      reach((head?.seq ?? 0) + 1)
      const faults = found.map((each) => ("to" in each ? faultOf(each) : each))
      return { faults, ...counts, last: last === undefined ? null : { seq: last.seq, hash: last.hash } }
    }
  }
}
