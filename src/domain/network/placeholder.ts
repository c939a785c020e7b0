/** What a sandbox holds in the place of a secret. It is no secret itself, and opens nothing outside that sandbox. */

/** A vendor's fixed start, by which tools tell the kind of a token. */
const prefix: RegExp =
  /^(sk-ant-[a-z]{3,5}\d\d-|sk-(or-v1|proj|svcacct|admin)-|sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|gsk_|xai-|xox[abprs]-|xapp-|AIza|eyJ|cio)(?=.{16})/

const uuid: RegExp = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i

const [digits, letters] = ["0123456789", "abcdefghijklmnopqrstuvwxyz"]

const alphabetFor = (body: string): string => {
  if (/^\d{12,}$/.test(body)) return digits
  if (/^[\da-f-]{16,}$/.test(body)) return `${digits}abcdef`
  return /^[\dA-F-]{16,}$/.test(body) ? `${digits}ABCDEF` : digits + letters + letters.toUpperCase()
}

/** FNV-1a. */
const hash = (text: string): number =>
  Array.from(text).reduce((sum, each) => Math.imul(sum ^ each.charCodeAt(0), 0x01000193), 0x811c9dc5) >>> 0

const label = "Placeholder"

/**
 * It has the value's length in bytes, its vendor's prefix and its kind of characters, and tells nothing else of it.
 * It is the same in every process, so a file that a command wrote it to keeps working.
 */
export const placeholderFor = (name: string, value: string): string => {
  const start = prefix.exec(value)?.[0] ?? ""
  const body = value.slice(start.length)
  const alphabet = alphabetFor(body)
  const separator = uuid.test(value) ? "-" : start === "eyJ" ? "." : undefined
  const length = new TextEncoder().encode(body).length
  const filler = Array.from({ length }, (_, at) =>
    separator !== undefined && body[at] === separator
      ? separator
      : alphabet[(hash(`${at} ${name}`) >>> 8) % alphabet.length]
  ).join("")
  const isLabelled = alphabet.includes("z") && separator === undefined && length >= label.length + 8
  return start + (isLabelled ? label + filler.slice(label.length) : filler)
}
