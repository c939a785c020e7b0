/** GNU `env -S`: its own quoting, escapes and comments, and no shell syntax. */

const controls: Readonly<Record<string, string>> = { f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }

export const splitString = (text: string, variable: (name: string) => string): Array<string> => {
  const words: Array<string> = []
  let word: string | undefined
  let quote = ""
  const add = (more: string): void => {
    word = (word ?? "") + more
  }
  const close = (): void => {
    if (word !== undefined) words.push(word)
    word = undefined
  }
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at)
    const next = text.charAt(at + 1)
    const reference = character === "$" && quote !== "'" ? /^\$\{(\w+)\}/.exec(text.slice(at, at + 256)) : null
    if (character === "\\" && (quote !== "'" || next === "\\" || next === "'")) {
      at++
      if (next === "c") break
      if (next === "_" && quote === "") close()
      else add(next === "_" ? " " : (controls[next] ?? next))
    } else if (reference !== null) {
      const value = variable(reference[1] ?? "")
      if (value !== "") add(value)
      at += reference[0].length - 1
    } else if (character === quote || (quote === "" && (character === "'" || character === '"'))) {
      quote = quote === "" ? character : ""
      add("")
    } else if (quote === "" && /\s/.test(character)) close()
    else if (character === "#" && word === undefined) break
    else add(character)
  }
  close()
  return words
}
