import type { Rule } from "../Rule.js"

const joined = String.raw`[\p{sc=Arabic}\p{sc=Deva}\p{sc=Beng}\p{sc=Guru}\p{sc=Gujr}\p{sc=Taml}\p{sc=Telu}\p{sc=Knda}\p{sc=Mlym}\p{sc=Sinh}]`

/** The first two ways are proper spelling: emoji sequences, and joiners in the scripts that need them. */
const pattern = String.raw`(\u{1f3f4}[\u{e0061}-\u{e007a}]{2,6}\u{e007f}|(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})|(?<=${joined})[\u200c\u200d](?!\w))|[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2028-\u202e\u2060-\u2064\u2066-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\u{e0000}-\u{e007f}\u{e0100}-\u{e01ef}]`

let invisible: RegExp | undefined

/** The first character that hides or reorders text. */
export const firstInvisible = (text: string): { start: number; end: number } | undefined => {
  if (!/[\u00ad-\uffff]/.test(text)) return undefined
  invisible ??= new RegExp(pattern, "gu")
  for (const { 0: found, 1: proper, index } of text.matchAll(invisible))
    if (proper === undefined) return { start: index, end: index + found.length }
  return undefined
}

export const unicode: ReadonlyArray<Rule> = [
  {
    id: "unicode.invisible",
    key: "invisible or bidirectional Unicode control character (possible obfuscation)",
    reason: "It holds a character that hides or reorders text, so what you read is not what runs.",
    safer: "Remove it, or write it as an escape such as $'\\u200b'.",
    needsPerson: true,
    hazard: "invisible text",
    match: ["ls\u200b", "echo a # \u202e", "echo \u2066a\u2069", "echo a\u200db", "echo \u{e0041}"],
    noMatch: ["echo 👨\u200d👩\u200d👧", "echo ❤\ufe0f\u200d🔥", "echo می\u200cخواهم", "echo naïve 日本語"]
  }
]
