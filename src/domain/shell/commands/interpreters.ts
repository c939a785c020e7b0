/** Shells and interpreters: where each takes its program from. */

import { marks, mayBeCode } from "../../text/marks.js"
import type { Call, Word } from "../Fact.js"
import type { Language } from "./code/languages.js"
import type { Launch, Launcher } from "./Launch.js"
import { flagsNamed, flagWords, fromOperand, together, wordAt } from "./Launch.js"
import { packageTool } from "./launchers.js"
import { has, parseOptions } from "./options.js"
import { programOf, syntaxOf } from "./syntax.js"

const onlyInforms = ({ args }: Call): boolean => args.length === 1 && /^(--(help|version)|-[Vh])$/.test(args[0] ?? "")

const shell =
  (language: Language): Launcher =>
  (call) => {
    const args = call.args.map((arg) => (/^\+[a-zA-Z]+$/.test(arg) ? `-${arg.slice(1).replace("n", "e")}` : arg))
    const options = parseOptions(args, syntaxOf("sh", args))
    if (
      onlyInforms(call) ||
      (has(options, "-n") && !has(options, "-i") && !call.args.some((arg) => arg.startsWith("+")))
    )
      return []
    const given = call.words.slice(options.places[0] ?? args.length)
    const [first, ...rest] = given[0]?.text === "-" ? given.slice(1) : given
    const texts = rest.map(({ text }) => text)
    if (has(options, "-c")) return first === undefined ? [] : [{ code: first, language, parameters: texts }]
    if (first === undefined || has(options, "-s"))
      return [{ file: wordAt("-", call), language, parameters: ["sh", ...given.map(({ text }) => text)] }]
    // An unknown word here could be `-c`.
    if (mayBeCode(first.text.charAt(0)) && (first.splits || rest.length > 0))
      return [{ code: wordAt(marks.anyText, first), language }]
    return [{ file: first, language, parameters: [first.text, ...texts] }]
  }

const lines = (words: ReadonlyArray<Word>): Word => ({
  ...together(words),
  text: words.map(({ text }) => text).join("\n")
})

/** Code comes with one of these flags, or else from the first operand, or else from the input. */
const interpreter =
  (language: Language, flags: string, unless = ""): Launcher =>
  (call) => {
    const code = flagWords(call, flags)
    if (code.length > 0) return [{ code: lines(code), language }]
    if (onlyInforms(call) || has(call.options, unless)) return []
    const isOfTheProgram = language === "php" && call.args[(call.options.places[0] ?? 0) - 1] === "--"
    return [{ file: (isOfTheProgram ? undefined : fromOperand(call, 0)[0]) ?? wordAt("-", call), language }]
  }

const python: Launcher = (call, knowledge) => {
  const [[name, module = "", , to = 0] = []] = flagsNamed(call, "-m -c")
  if (name === "-m") return [{ argv: [wordAt(module, call.words[to] ?? call), ...call.words.slice(to + 1)] }]
  const shell = call.options.operands[1] === "shell" && call.args.includes("-c") ? call.words.at(-1) : undefined
  // Django's `manage.py shell -c CODE`.
  return shell === undefined ? interpreter("python", "-c")(call, knowledge) : [{ code: shell, language: "python" }]
}

const node: Launcher = (call, knowledge) => {
  const [code] = fromOperand(call, 0)
  if (programOf(code?.text ?? "") === "hermes") return [{ argv: fromOperand(call, 0) }]
  return has(call.options, "-p --print") && !has(call.options, "-e --eval") && code !== undefined
    ? [{ code, language: "javascript" }]
    : interpreter("javascript", "-e --eval", "-c --check -v --test")(call, knowledge)
}

const awk: Launcher = (call) =>
  (has(call.options, "-e --source -f --file") ? flagWords(call, "-e --source") : fromOperand(call, 0).slice(0, 1)).map(
    (code): Launch => ({ code, language: "awk" })
  )

const deno: Launcher = (call) => {
  const [first] = fromOperand(call, 1)
  const [verb] = call.options.operands
  if (first === undefined || (verb !== "eval" && verb !== "run")) return []
  if (/^https?:/.test(first.text))
    return [{ code: wordAt(marks.anyText + marks.downloaded, first), language: "javascript" }]
  return [verb === "eval" ? { code: first, language: "javascript" } : { file: first, language: "javascript" }]
}

const powershell: Launcher = (call) => {
  const at = call.args.findIndex((arg) => /^-(c(ommand)?|e(nc\w*|c)?)$/i.test(arg))
  const code = together(call.words.slice(at + 1))
  if (at < 0 || code.text === "-")
    return call.args.length === 0 || at >= 0 ? [{ file: wordAt("-", call), language: "other shell" }] : []
  return [
    {
      code: /^-e/i.test(call.args[at] ?? "") ? wordAt(marks.anyText + marks.decoded, code) : code,
      language: "other shell"
    }
  ]
}

export const interpreters: Readonly<Record<string, Launcher>> = {
  "bash rbash": shell("shell"),
  "sh dash ash": shell("posix shell"),
  "zsh ksh mksh csh tcsh": shell("other shell"),
  "fish nu": interpreter("other shell", "-c --command -C --init-command", "-n"),
  "pwsh powershell": powershell,
  "python pypy": python,
  "node nodejs tsx ts-node": node,
  deno,
  bun: (call) => [
    ...packageTool(call),
    ...flagWords(call, "-e --eval -p --print").map((code): Launch => ({ code, language: "javascript" })),
    ...(call.args.at(-1) === "-" ? [{ file: wordAt("-", call), language: "javascript" as const }] : []),
    ...(call.args[0] === "x" && call.args.length > 1 ? [{ argv: fromOperand(call, 1) }] : [])
  ],
  rails: ({ args, words }) =>
    /^r(unner)?$/.test(args[0] ?? "") ? words.slice(-1).map((code) => ({ code, language: "ruby" })) : [],
  perl: interpreter("perl", "-e -E", "-v -c"),
  ruby: interpreter("ruby", "-e", "-v -c"),
  php: interpreter("php", "-r", "-v -l -m -i -S -f"),
  "lua luajit rscript osascript julia": interpreter("other", "-e", "-v"),
  "awk gawk mawk nawk": awk
}
