import { visible } from "../../text/visible.js"

/** Marks both sides of a cut. Platforms trim a message, so it also keeps the white space there. */
const cut = "[…]"

/** Cuts a question into messages. Unlike `splitText` it drops nothing, and it spells out what cannot be seen. */
export const exactParts = (
  text: string,
  limit: number,
  sizeOf: (character: string) => number = (character) => character.length
): Array<string> => {
  const parts: Array<string> = []
  let [part, size] = ["", 0]
  for (const character of text.replace(/[^\n\t]+/g, visible)) {
    if (size + sizeOf(character) > limit - 2 * cut.length) {
      parts.push(part + cut)
      part = cut
      size = 0
    }
    part += character
    size += sizeOf(character)
  }
  return [...parts, part]
}
