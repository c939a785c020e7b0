/** Entries of a list that match nothing as they are written, as after a paste from a word processor or a chat. */
import type { Setting } from "./sections/Setting.js"

export interface EntrySlip {
  /** Completes "The entry …". */
  readonly cause: string
  /** The entries that were meant. */
  readonly meant: ReadonlyArray<string>
}

interface Repair {
  readonly cause: string
  /** Absent means every list. */
  readonly only?: ReadonlyArray<Setting["entries"]>
  readonly apply: (entry: string) => string | ReadonlyArray<string>
}

const isWholePattern = (part: string): boolean => /^[^-]/.test(part) && (part.endsWith("*") || !part.includes("*"))

const splitPatterns = (entry: string): ReadonlyArray<string> => {
  const parts = entry.split(/(?<=\*)\s*,\s*|\s*,\s+/)
  return !/["'(){}[\]]/.test(entry) && parts.every(isWholePattern) ? parts : [entry]
}

/** In order: each works on what those before it left. */
const repairs: ReadonlyArray<Repair> = [
  {
    cause: "has a no-break space or an invisible character",
    only: ["commands", "names"],
    apply: (entry) => entry.replace(/\p{Cf}/gu, "").replace(/\p{Zs}/gu, " ")
  },
  {
    cause: "is a list inside one entry",
    apply: (entry) => /^\[\s*(["'“‘„«].*?|[^\]]*\*[^\]]*(?=\]$))\s*\]?$/s.exec(entry)?.[1] ?? entry
  },
  {
    cause: "is several entries in one",
    apply: (entry) => entry.split(/(?<=["'”’“»])\s*,\s*(?=["'“‘„«])/)
  },
  { cause: "has curly quotes", apply: (entry) => /^[“‘„«”’]\s*(.*?)\s*[”’“»"']?$/s.exec(entry)?.[1] ?? entry },
  {
    cause: "has curly quotes",
    only: ["commands"],
    apply: (entry) => entry.replace(/[“”]/g, '"').replace(/[‘’]/g, "'")
  },
  { cause: "has quotes that are part of it", apply: (entry) => /^(["'])([^"']*)\1$/.exec(entry)?.[2] ?? entry },
  { cause: "is several entries in one", only: ["names"], apply: (entry) => entry.split(/\s*[,\n]\s*/) },
  {
    cause: "is several entries in one",
    only: ["commands"],
    apply: (entry) => entry.split(/(?<=\*)\s*\n\s*/).flatMap(splitPatterns)
  },
  {
    cause: "has a typographic dash",
    only: ["commands"],
    apply: (entry) => ["--", "-"].map((dashes) => entry.replace(/(?<=[\s*])[–—](?=\w)/g, dashes))
  },
  {
    cause: "has more than one space between words",
    only: ["commands"],
    apply: (entry) => (/["'\n]/.test(entry) ? entry : entry.replace(/[ \t]+/g, " "))
  },
  {
    cause: "is in Claude Code's syntax",
    only: ["commands"],
    apply: (entry) => /^Bash\((.+)\)$/s.exec(entry)?.[1]?.replace(/:\*$/, "*") ?? entry
  },
  {
    cause: "is a regular expression, not a glob",
    only: ["commands"],
    apply: (entry) =>
      entry.startsWith("^")
        ? `${entry.slice(1)}*`
            .replace(/\\s[+*]?/g, " ")
            .replace(/\$\*$/, "")
            .replace(/\.[*+]\*?/g, "*")
        : entry
  }
]

/** Longer than anyone types, and the patterns above need not be quick on it. */
const longestEntry = 2000

export const slipIn = ({ entries }: Setting, entry: string): EntrySlip | undefined => {
  if (entry.length > longestEntry || /^[\w*./~@:=-]+( [\w*./~@:=-]+)*$/.test(entry)) return undefined
  let meant = [entry.trim()]
  let cause: string | undefined
  for (const repair of repairs.filter(({ only }) => only?.includes(entries) ?? true)) {
    const repaired = [...new Set(meant.flatMap(repair.apply))]
    if (repaired.join("\0") !== meant.join("\0")) cause ??= repair.cause
    meant = repaired
  }
  return cause === undefined ? undefined : { cause, meant: meant.filter((each) => each !== "") }
}

export const describeSlip = (key: string, { cause, meant }: EntrySlip): string =>
  `an entry of ${key} ${cause}. Write it as ${JSON.stringify(meant)}.`
