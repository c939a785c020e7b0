import type { Redactor } from "../config/secrets/redact.js"
import { mask } from "../config/secrets/redact.js"

const percentDecoded = (text: string): string =>
  text.replace(/(%[\da-f]{2}){1,4096}/gi, (run) =>
    new TextDecoder().decode(Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16)))
  )

/** What a URL parser and then a server make of the text, step by step. */
const readings: ReadonlyArray<(text: string) => string> = [
  (text) => text,
  (text) => text.replace(/[\t\n\r]/g, ""),
  percentDecoded,
  percentDecoded,
  (text) => text.replaceAll("+", " ")
]

const fromHex = (run: string): string => run.replace(/../g, (pair) => String.fromCharCode(Number.parseInt(pair, 16)))

const fromBase64 = (run: string): string =>
  atob(
    run
      .slice(0, run.length % 4 === 1 ? -1 : undefined)
      .replaceAll("-", "+")
      .replaceAll("_", "/")
  )

/** The encoded part may start anywhere in a run of such characters. */
const decodings = (run: string): Array<string> => [
  ...[0, 1, 2, 3].map((from) => fromBase64(run.slice(from))),
  ...(run.match(/[\da-f]{12,}/gi) ?? []).flatMap((digits) => [fromHex(digits), fromHex(digits.slice(1))])
]

const withoutEncoded = (text: string, redact: Redactor): string =>
  text.replace(/[\w+/-]{8,}/g, (run) => (decodings(run).some((decoded) => redact(decoded) !== decoded) ? mask : run))

/** The text itself if it holds no known secret: plain, percent-encoded, in base64 or in hex. Otherwise decoded, with each one hidden. */
export const withoutSecrets = (text: string, redact: Redactor): string => {
  let found = false
  let current = text
  for (const read of readings) {
    const decoded = read(current)
    current = withoutEncoded(redact(decoded), redact)
    found ||= current !== decoded
  }
  return found ? current : text
}
