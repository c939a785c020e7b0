/** The accessibility tree as a model gets it. */

export const snapshotLimits = { compact: 15_000, full: 45_000 } as const

const usefulRoles: RegExp =
  /^\s*- '?(alert|alertdialog|button|checkbox|combobox|dialog|heading|iframe|link|listbox|menuitem\w*|option|radio|searchbox|slider|spinbutton|status|switch|tab|textbox|treeitem)\b/

const isUseful = (line: string): boolean => usefulRoles.test(line) || line.includes("[cursor=pointer]")

/** Unless `full`, only what can be acted on, and the headings. A page with neither is given as it is. */
export const toSnapshot = (tree: string, full: boolean): string => {
  const lines = tree.split("\n")
  const useful = full ? [] : lines.filter(isUseful).map((line) => line.trim().replace(/:$/, ""))
  const text = (useful.length === 0 ? lines : useful).join("\n").replaceAll(" [cursor=pointer]", "")
  const limit = snapshotLimits[full ? "full" : "compact"]
  if (text.length <= limit) return text
  const end = text.lastIndexOf("\n", limit)
  const kept = text.slice(0, end > limit / 2 ? end : limit).replace(/\p{Cs}$/u, "")
  return `${kept}\n[TRUNCATED at ${kept.length} of ${text.length} characters. Read the rest with browser_console or web_extract.]`
}

/** Hermes Agent writes `@e5`. One in a frame is like `f1e5`. */
export const refIn = (text: string): string | undefined => /^(?:@|\[?ref=)?((?:f\d+)?e\d+)\]?$/.exec(text.trim())?.[1]
