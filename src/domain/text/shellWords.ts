/**
 * Quoting for bash, and reading back what bash quoted. A sandbox's paths and variables are bytes. Those that are not
 * UTF-8 are kept in a string as the lone surrogates U+DC80 to U+DCFF, so that they survive the round trip.
 */

import { fromLatin1 } from "./bytes.js"

let encoder: InstanceType<typeof TextEncoder> | undefined

const hex = (byte: number): string => `\\x${byte.toString(16).padStart(2, "0")}`

const escapeCharacter = (character: string): string => {
  const code = character.codePointAt(0) ?? 0
  if (code < 0x80) return hex(code)
  encoder ??= new TextEncoder()
  return code >= 0xdc80 && code <= 0xdcff ? hex(code - 0xdc00) : Array.from(encoder.encode(character), hex).join("")
}

/** One bash word, on one line of ASCII, that means exactly `text`. */
export const quote = (text: string): string => `$'${text.replace(/[^ -~]|['\\]/gu, escapeCharacter)}'`

/** One word for any POSIX shell, quoted only where it must be. */
export const quotePosix = (text: string): string =>
  /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`

/** Shell text that runs `argv` as it is. The first word is always quoted, so it is never a keyword. */
export const joinArgv = (argv: ReadonlyArray<string>): string =>
  argv.map((word, index) => (index === 0 && /^[a-z]+$/.test(word) ? `\\${word}` : quotePosix(word))).join(" ")

/** What a command line's words mean: one is shell text, and several are an argv. */
export const commandText = (words: ReadonlyArray<string>): string =>
  words.length === 1 ? (words[0] ?? "") : joinArgv(words)

const utf8Sequence =
  /[\xc2-\xdf][\x80-\xbf]|\xe0[\xa0-\xbf][\x80-\xbf]|\xed[\x80-\x9f][\x80-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]{2}|\xf0[\x90-\xbf][\x80-\xbf]{2}|[\xf1-\xf3][\x80-\xbf]{3}|\xf4[\x80-\x8f][\x80-\xbf]{2}|[\x80-\xff]/g

let decoder: InstanceType<typeof TextDecoder> | undefined

const decoded = (sequence: string): string => {
  decoder ??= new TextDecoder("utf-8", { ignoreBOM: true })
  return decoder.decode(fromLatin1(sequence))
}

/** Text for a string that holds one byte per character. */
export const fromBytes = (bytes: string): string =>
  bytes.replace(utf8Sequence, (sequence) =>
    sequence.length === 1 ? String.fromCharCode(0xdc00 + sequence.charCodeAt(0)) : decoded(sequence)
  )

/** The letters that stand for a control character after a backslash. */
export const controls: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  e: "\x1b",
  E: "\x1b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v"
}

const unescapeAnsi = (body: string): string =>
  body.replace(/\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))/gs, (_, octal?: string, byte?: string, other = "") => {
    if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8) & 0xff)
    return byte === undefined ? (controls[other] ?? other) : String.fromCharCode(Number.parseInt(byte, 16))
  })

const wordPart = /\$'([^'\\]*(?:\\.[^'\\]*)*)'|'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)|([ \n])|([^ \n$'"\\]+|.)/gs

/** Splits the output of `export -p` or `printf %q` into lines of unquoted words. It expands and runs nothing. */
export const readWords = (text: string): Array<Array<string>> => {
  const lines: Array<Array<string>> = [[]]
  let word: string | undefined
  for (const [, ansi, single, double, escaped, space, bare] of `${text}\n`.matchAll(wordPart)) {
    if (space === undefined) {
      const quoted = ansi === undefined ? double?.replace(/\\([$`"\\])/g, "$1") : unescapeAnsi(ansi)
      word = (word ?? "") + (quoted ?? single ?? escaped ?? bare)
      continue
    }
    if (word !== undefined) lines.at(-1)?.push(word)
    word = undefined
    if (space === "\n") lines.push([])
  }
  return lines.filter((line) => line.length > 0)
}
