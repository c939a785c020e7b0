/** OpenSSH's host patterns: `*` and `?` are wildcards, and `!` excludes. In `ssh-config`, `?` also matches nothing. */

export const matchesWildcard = (pattern: string, text: string): boolean => {
  const source = pattern
    .replace(/[^\w*?]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".")
  return new RegExp(`^${source}$`).test(text)
}

/** Whether some pattern matches, and no excluding one does. */
export const matchesList = (patterns: ReadonlyArray<string>, matches: (pattern: string) => boolean): boolean => {
  const hits = patterns.filter((pattern) => matches(pattern.replace(/^!/, "")))
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith("!"))
}
