/** What `echo` and `printf` print. */

import { blur, isExact, isUnknown, marks, unmarked } from "../../text/marks.js"
import { controls } from "../../text/shellWords.js"

const unescaped = (text: string, octal: RegExp): string =>
  !text.includes("\\")
    ? text
    : text.replace(
        new RegExp(String.raw`\\(?:(${octal.source})|x([\da-fA-F]{1,2})|u([\da-fA-F]{1,4})|(.))`, "gs"),
        (whole, digits, byte, unit, other = "") => {
          if (digits !== undefined) return String.fromCharCode(Number.parseInt(digits, 8) & 0xff)
          if (byte !== undefined || unit !== undefined)
            return unmarked(String.fromCharCode(Number.parseInt(byte ?? unit, 16)))
          return other === "\\" ? other : (controls[other] ?? (/[cU"'?]/.test(other) ? marks.anyText : whole))
        }
      )

/** Whether it reads escapes depends on the shell, so there may be two answers. */
export const echoed = (args: ReadonlyArray<string>): Array<string> => {
  const first = args.findIndex((arg) => !/^-[neE]+$/.test(arg))
  const flags = args.slice(0, first < 0 ? undefined : first).join("")
  const text = (first < 0 ? "" : args.slice(first).join(" ")) + (flags.includes("n") ? "" : "\n")
  if (!text.includes("\\")) return [text]
  const read = unescaped(text, /0[0-7]{0,3}/)
  return flags.endsWith("e") || flags.endsWith("en") ? [read] : [text, read]
}

const longest = 1 << 20

export const formatted = (given: ReadonlyArray<string>): string => {
  const [format = "", ...args] = given[0] === "--" ? given.slice(1) : given
  const pieces = format.split(/(%[-+ #\d.*]{0,32}(?:\([^)]{0,64}\))?.)/s)
  let text = isUnknown(format) && args.length > 0 ? blur(args) : ""
  let used = 0
  do {
    for (const [at, piece] of pieces.entries()) {
      if (at % 2 === 0 || piece === "%%") {
        text += at % 2 === 0 ? unescaped(piece, /[0-7]{1,3}/) : "%"
        continue
      }
      const arg = args[used++] ?? ""
      if (piece === "%s" || (piece === "%d" && /^(0|-?[1-9]\d*)$/.test(arg))) text += arg
      else if (piece === "%b") text += unescaped(arg, /0?[0-7]{1,3}/)
      else if (piece === "%q" && !/['\uffff]/.test(arg)) text += /^[\w./-]+$/.test(arg) ? arg : `'${arg}'`
      else
        text +=
          /[diouf]$/.test(piece) && !piece.includes("*")
            ? marks.plainText
            : isExact(arg) && /^%-?\d+s$/.test(piece)
              ? arg + marks.anyText
              : blur([arg])
    }
  } while (used > 0 && used < args.length && text.length < longest && used * pieces.length < longest)
  return used > 0 && used < args.length ? text + blur(args) : text
}
