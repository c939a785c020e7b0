import { quotePosix } from "../terminal/shellWords.js"
import type { Call } from "./Fact.js"
import { asTyped } from "./marks.js"
import { baseName } from "./places.js"

const quoted = (word: string): string => (/^\S+$/.test(word) ? word : quotePosix(word))

/** A call as a person might write it in a pattern: with its path or only its name, with quotes or without. */
export const spellingsOf = ({ name, args }: Call, { onlyQuoted = false } = {}): Array<string> => {
  const words = args.map(asTyped)
  const tails = [
    words.map(quoted),
    ...(onlyQuoted ? [] : [words, words.map((word) => (/^\S+$/.test(word) ? word : `"${word}"`))])
  ]
  const heads = onlyQuoted ? [name] : [name, baseName(name)]
  return [...new Set(heads.flatMap((head) => tails.map((tail) => [asTyped(head), ...tail].join(" "))))]
}
