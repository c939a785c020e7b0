/** A question within the limits of a message with reply buttons. */
import { exactParts } from "../bot/exactParts.js"

export const longestText = 4096

const longestBody = 1024
const mostButtons = 3
const fence = "```"
/** It has no width. */
export const joiner = "\u2060"

/** WhatsApp has no escapes. It formats nothing inside a fence, and backticks that are kept apart cannot close one. */
export const fenced = (text: string): string => `${fence}${text.replace(/^(?=`)|(?<=`)(?=`|$)/g, joiner)}${fence}`

/** Each backtick may need a joiner, and the first two. */
const partsOf = (text: string): Array<string> =>
  exactParts(text, longestText - 2 * fence.length - 1, (character) => (character === "`" ? 2 : character.length)).map(
    fenced
  )

/** Text that is too long to carry the buttons goes before them, whole: nobody may approve what they cannot read. */
export const layOut = (text: string): { readonly before: ReadonlyArray<string>; readonly body: string } => {
  const parts = partsOf(text)
  const whole = parts.join("")
  return whole.length <= longestBody
    ? { before: [], body: whole }
    : { before: parts, body: "Your answer to the above?" }
}

/** The last one refuses, so it always stays. */
export const fewButtons = <A>(buttons: ReadonlyArray<A>): ReadonlyArray<A> =>
  buttons.length <= mostButtons ? buttons : [...buttons.slice(0, mostButtons - 1), ...buttons.slice(-1)]
