import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "kubernetes", reason })

/** The cluster's own words, on one line. */
export const quoted = (text: string): string =>
  text
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .replace(/\.$/, "")
    .slice(0, 500)
