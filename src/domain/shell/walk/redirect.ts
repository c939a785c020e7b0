import type { HereDoc, Redirection } from "unbash"
import type { Texts } from "../../text/marks.js"
import { anyOf, blur, marks, nothing } from "../../text/marks.js"
import type { FileAction } from "../Fact.js"
import { chained } from "./Choices.js"
import { expandDocument, expandWhole, expandWord } from "./expand.js"
import { directories } from "./lookup.js"
import { scalar } from "./Variables.js"
import type { Context } from "./Walk.js"
import { copyOf } from "./Walk.js"

export interface Redirected {
  readonly context: Context
  /** Takes what the command printed, and gives what is left of it on the standard output around it. */
  readonly finish: (printed: Texts) => Texts
  /** Whether opening a file can fail, so that the command does not run. */
  readonly mayFail: boolean
}

const documentOf = ({ body, delimiter, operator }: HereDoc, context: Context): Texts => {
  const unescaped = (): string => body.text.replace(/\\([$`\\\n])/g, (_, next: string) => (next === "\n" ? "" : next))
  const texts = body.parts ? expandDocument(body.parts, context) : [delimiter?.quoted ? body.text : unescaped()]
  context.walk.spend(body.text.length >> 6)
  return operator === "<<-" ? texts.map((text) => text.replace(/^\t+/gm, "")) : texts
}

const isStandardOutput = (path: string): boolean => /^\/(dev\/stdout|(dev|proc\/self)\/fd\/1)$/.test(path)

/** `name` is the simple command's. A compound one has none. */
export const redirect = (redirections: ReadonlyArray<Redirection>, outer: Context, name?: string): Redirected => {
  const { walk, source } = outer
  let { stdin, isTaken, input } = outer
  let outputs: Array<{ readonly path: string; readonly append: boolean }> | undefined
  const emptying: Array<() => void> = []
  let mixed = false
  let mayFail = false

  for (const node of redirections) {
    const { descriptor, operator } = node
    if (descriptor?.type === "FileDescriptorVariable")
      outer.shell.variables.set(descriptor.name, scalar(marks.plainText))
    const number =
      descriptor === undefined ? (operator.startsWith("<") ? 0 : 1) : "value" in descriptor ? descriptor.value : -1
    const feed = (texts: Texts): void => {
      if (number !== 0) return
      stdin = texts
      input = source.locate(node.type === "HereDoc" ? node.body : node)
    }
    if (node.type === "HereDoc") feed(documentOf(node, outer))
    if (node.type === "HereDoc" || node.target === undefined) continue
    if (node.type === "HereString") {
      feed(expandWhole(node.target, outer).map((text) => `${text}\n`))
      continue
    }
    const targets = chained(expandWord(node.target, outer)).map(({ text }) => text)
    if (operator.endsWith("&") && targets.every((text) => /^(\d+-?|-|\ufffe)$/.test(text))) {
      feed([marks.anyText])
      // Descriptors are not followed: what is printed may be more, or less, than it seems.
      mixed ||= number === 1 || targets[0] === "1"
      continue
    }
    const places: Array<{ readonly path: string; readonly given: string; readonly cwd: string }> = []
    for (const cwd of directories(outer))
      for (const given of targets) if (given !== "") places.push({ path: walk.files.resolve(given, cwd), given, cwd })
    const paths = places.map(({ path }) => path)
    const action = operator === "<" ? "read" : "write"
    const { start, end } = source.locate(node)
    walk.spend(paths.length)
    for (const { path, given, cwd } of places) {
      const note = (as: FileAction): void =>
        walk.observer.file({ action: as, path, given, cwd, call: undefined, inCode: false, start, end })
      // A loop keeps what it reads to itself, as a copy does.
      note(action === "read" && name === undefined ? "copy" : action)
      if (/^>\|?$/.test(operator) && number === 1 && /^(:|true|cat|echo|printf|)$/.test(name ?? "loop"))
        emptying.push(() => note("empty"))
    }
    mayFail ||= paths.some((path) => path !== "/dev/null")
    if (operator.startsWith("<") && !paths.includes("/dev/stdin"))
      feed(paths.length === 0 ? nothing : anyOf(paths.flatMap((path) => walk.files.read(path))))
    if (number === 1 && action === "write" && !paths.some(isStandardOutput)) {
      outputs = paths.map((path) => ({ path, append: operator.endsWith(">>") }))
      isTaken = true
    }
  }

  const finish = (printed: Texts): Texts => {
    for (const { path, append } of outputs ?? []) walk.files.write(path, printed, append)
    if (printed.some((text) => text.length < 2 && text.trim() === "")) for (const note of emptying) note()
    const left = outputs === undefined ? printed : nothing
    return mixed && outer.isTaken ? anyOf([...left, blur(printed)]) : left
  }
  const context = copyOf(outer)
  context.stdin = stdin
  context.isTaken = isTaken
  context.input = input
  return { context, finish, mayFail }
}
