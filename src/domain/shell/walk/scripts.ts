/** Runs what a command hands on: another argv, shell text, a file, or a program in another language. */

import type { Texts } from "../../text/marks.js"
import { anyOf, marks, nothing } from "../../text/marks.js"
import type { CodeLanguage, Language } from "../commands/code/languages.js"
import { isShell, languageOf } from "../commands/code/languages.js"
import { scanCode } from "../commands/code/scan.js"
import { statementsOf } from "../commands/databases.js"
import { runsInPlace } from "../commands/inPlace.js"
import type { Launch } from "../commands/Launch.js"
import { wordAt } from "../commands/Launch.js"
import type { Call, Hazard, Word } from "../Fact.js"
import { assign, childShell, distantShell } from "./lookup.js"
import { keys, scalar } from "./Variables.js"
import type { Context } from "./Walk.js"
import { deeper, oneOf, toItsEnd } from "./Walk.js"

type Delivery = "argument" | "stdin" | "pipe file" | "file"

const downloads: Readonly<Record<Delivery, Hazard>> = {
  argument: "substituted download",
  stdin: "piped download",
  "pipe file": "download as a file",
  file: "saved download"
}

const runForeignCode = (
  code: Word,
  language: CodeLanguage,
  delivery: Delivery,
  call: Call,
  context: Context
): Texts => {
  const { walk, shell } = context
  const { observer, files } = walk
  const home = shell.variables.get("HOME")[0]?.[0] ?? walk.surroundings.home
  walk.spend(code.text.length >> 4)
  const scan = scanCode(code.text, language, home, (units) => walk.spend(units))
  const { start, end } = code
  if (scan.forkBomb) observer.hazard("fork bomb", code, call)
  const hazard = delivery === "argument" ? "risky code in an argument" : "risky code on stdin"
  if (scan.risky) observer.hazard(hazard, code, call)
  for (const [action, path, isSure] of scan.files) {
    const [given, cwd] = [isSure === false ? marks.plainText : path, call.cwd]
    const use = { action, path: files.resolve(path, cwd), given, cwd, call, inCode: true, start, end }
    if (path !== "") observer.file(use)
    if (action === "deleteTree" && path !== `/tmp/${marks.ownTemp}`) observer.hazard(hazard, code, call, use)
  }
  for (const statement of scan.queries.flatMap(statementsOf)) observer.statement(statement, call)
  const inner = deeper(context, {
    wrapper: undefined,
    isTaken: true,
    stdin: nothing,
    displaced: context.displaced || /chdir|cwd|chroot/.test(code.text)
  })
  for (const text of scan.scripts) toItsEnd(inner, () => walk.script(wordAt(text, code), inner, "other shell"))
  for (const argv of scan.argvs)
    walk.run(
      argv.map((text) => wordAt(text, code)),
      inner,
      false
    )
  return [marks.anyText]
}

const runCode = (code: Word, language: Language, delivery: Delivery, call: Call, context: Context): Texts => {
  const { walk } = context
  const hazard = code.text.includes(marks.downloaded)
    ? downloads[delivery]
    : code.text.includes(marks.decoded)
      ? "decoded code"
      : undefined
  const whole = { start: Math.min(code.start, call.start), end: Math.max(code.end, call.end) }
  if (hazard !== undefined) walk.observer.hazard(hazard, whole)
  if (hazard !== undefined && /^[\s\ufdd0-\uffff]*$/.test(code.text)) return [marks.anyText]
  return isShell(language)
    ? walk.script(code, context, language)
    : runForeignCode(code, language, delivery, call, context)
}

export const runText = (code: Word, call: Call, context: Context): Texts =>
  runCode(code, "shell", "argument", call, context)

/** A file that the command line did not write is not seen. With no `language`, the file's first line names it. */
export const runFile = (file: Word, call: Call, context: Context, language?: Language): Texts => {
  const { files } = context.walk
  const path = files.resolve(file.text, call.cwd)
  const isInput = file.text === "-" || /^\/(dev\/stdin|(dev|proc\/self)\/fd\/0)$/.test(path)
  const delivery = isInput ? "stdin" : /^\/(dev|proc)\/(?!shm\/)/.test(path) ? "pipe file" : "file"
  const contents = (isInput ? context.stdin : files.read(path)).filter((content) => !content.startsWith(marks.onDisk))
  if (contents.length === 0) return [marks.anyText]
  // Its commands must not read the script itself as their input.
  const inner = deeper(context, { wrapper: undefined, stdin: isInput ? nothing : context.stdin })
  // A script that starts itself twice.
  if (contents.some((text) => /\$0"? ?[&|] ?"?\$0"? ?&/.test(text))) context.walk.observer.hazard("fork bomb", call)
  const span = isInput ? (context.input ?? call) : file
  return anyOf(
    oneOf(context, contents, (text) => runCode(wordAt(text, span), language ?? languageOf(text), delivery, call, inner))
  )
}

const homeElsewhere = `/home/${marks.plainText}`

export const runLaunch = (launch: Launch, call: Call, outer: Context): Texts => {
  const { walk } = outer
  const { elsewhere, parameters = [] } = launch
  const shell =
    elsewhere === undefined
      ? childShell(outer.shell, launch.cleared === true)
      : distantShell(elsewhere === "host" ? homeElsewhere : marks.plainText, homeElsewhere)
  const context = deeper(outer)
  context.shell = shell
  context.elevated ||= launch.elevated === true
  context.remote ||= elsewhere !== undefined
  context.displaced ||= !runsInPlace(call)
  context.feeder = launch.feeder ?? outer.feeder
  context.wrapper = "argv" in launch ? call : undefined
  context.stdin = launch.stdin === undefined ? outer.stdin : [launch.stdin]
  context.stage = undefined
  context.frame = "argv" in launch ? outer.frame : undefined
  const { variables } = shell
  if (launch.cwd !== undefined) {
    const cwd = walk.files.resolve(launch.cwd, elsewhere === undefined ? call.cwd : marks.plainText)
    for (const name of [keys.cwd, "PWD"]) variables.set(name, scalar(cwd))
  }
  for (const pair of launch.env ?? []) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? []
    if (name === undefined) continue
    if (name.startsWith("BASH_FUNC_")) walk.script(wordAt(`_${value}`, call), context, "other shell")
    assign(name, scalar(value), call, context)
    variables.set(keys.exported(name), scalar(""))
  }
  if (parameters[0] !== undefined) variables.set("0", scalar(parameters[0]))
  variables.set(keys.parameters, [parameters.slice(1)])
  shell.mayBePlain = "language" in launch && launch.language === "posix shell"
  shell.keepsLastStage = "language" in launch && launch.language === "other shell"
  return toItsEnd(context, () => {
    const startup = "argv" in launch ? [] : variables.get("BASH_ENV").flat()
    for (const path of startup) if (path !== "") runFile(wordAt(path, call), call, context, "shell")
    if ("argv" in launch) return walk.run(launch.argv, context, false)
    if ("code" in launch) return runCode(launch.code, launch.language, "argument", call, context)
    return runFile(launch.file, call, context, launch.language)
  })
}
