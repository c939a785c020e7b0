/** The `code` of a Node system error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined =>
  typeof error === "object" && error !== null && "code" in error && typeof error.code === "string"
    ? error.code
    : undefined

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error)).trim()

/** An error in a few plain words: "permission denied" for Node's "EACCES: permission denied, open '…'". */
export const causeOf = (error: unknown): string =>
  /^E[A-Z]+: ([^,]+)/.exec(messageOf(error))?.[1] ?? (messageOf(error) || (codeOf(error) ?? "unknown error"))
