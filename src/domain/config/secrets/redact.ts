import { isSecretName, tokenShape, urlPassword } from "./classify.js"

export const mask = "[REDACTED]"

/** A short value or a plain word (`1`, `ollama`) turns up in ordinary text, so only its name can give it away. */
export const isDistinctive = (secret: string): boolean => secret.length >= 6 && !/^[a-z]{1,10}$/.test(secret)

export type Redactor = (text: string) => string

/** Replaces each known secret in a text. Secrets that overlap are hidden as one. */
export const makeRedactor = (secrets: Iterable<string>): Redactor => {
  const known = [...new Set(secrets)].filter(isDistinctive)
  return (text) => {
    const spans: Array<readonly [number, number]> = []
    for (const secret of known) {
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1))
        spans.push([at, at + secret.length])
    }
    let result = ""
    let done = 0
    for (const [start, end] of spans.sort((left, right) => left[0] - right[0])) {
      if (start >= done) result += text.slice(done, start) + mask
      done = Math.max(done, end)
    }
    return result + text.slice(done)
  }
}

/** Hides what looks like a secret in a setting's text: a token, a URL's password, or `TOKEN=…`. */
export const redactShapes: Redactor = (text) =>
  text
    .replace(new RegExp(tokenShape, "g"), mask)
    .replace(new RegExp(urlPassword, "g"), mask)
    .replace(/(?<![\w-])([\w-]{1,64})=[^\s&]+/g, (pair, name: string) =>
      isSecretName(name) ? `${name}=${mask}` : pair
    )
