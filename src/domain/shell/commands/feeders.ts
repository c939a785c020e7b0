/** Programs that run a command on each item of a list: `xargs`, `find` and their like. */

import { asGlob, blur, marks, mayBeCode } from "../../text/marks.js"
import { quotePosix } from "../../text/shellWords.js"
import type { Call, Word } from "../Fact.js"
import type { Launch, Launcher } from "./Launch.js"
import { asScript, fromOperand, together, wordAt } from "./Launch.js"
import { has, lastValue } from "./options.js"

/** More runs than this are judged as one run on an unknown item. */
const mostRuns = 256

const unquoted = (text: string): string => text.replace(/\\(.)|"([^"]*)"|'([^']*)'/gs, "$1$2$3")

const itemsOf = (input: string, separator: string | undefined, byLine: boolean): Array<string> => {
  const items =
    separator !== undefined
      ? input.split(separator)
      : (byLine
          ? input.split("\n").map((line) => line.trim())
          : (input.match(/(?:"[^"\n]*"|'[^'\n]*'|\\.|\S)+/g) ?? [])
        ).map(unquoted)
  return items
    .filter((item) => item !== "")
    .map((item) => (mayBeCode(item) && !item.includes(marks.everyProcess) ? blur([item]) : item))
}

const bounded = (items: ReadonlyArray<string>): Array<string> =>
  items.length > mostRuns
    ? [...items.slice(0, mostRuns), blur(items)]
    : items.length === 0
      ? [marks.plainText]
      : [...items]

const filled = (words: ReadonlyArray<Word>, place: string | RegExp, item: string): Array<Word> =>
  words.map((word) => ({ ...word, text: word.text.replaceAll(place, () => item) }))

const xargs: Launcher = (call, { read }) => {
  const { options } = call
  const command = fromOperand(call, 0)
  if (command.length === 0) return []
  const file = lastValue(options, "-a --arg-file")
  const place = lastValue(options, "-I -J -i --replace") || (has(options, "-i --replace") ? "{}" : undefined)
  const delimiter = lastValue(options, "-d --delimiter")?.replace("\\n", "\n").replace("\\t", "\t")
  const separator = has(options, "-0 --null") ? "\0" : delimiter
  const input = file === undefined ? call.stdin : read(file)
  // A listing is one mark, however its names are separated.
  const items = itemsOf(
    input.includes(marks.plainText) ? input.trimEnd() : input,
    separator || undefined,
    place !== undefined
  )
  const launch = (argv: ReadonlyArray<Word>): Launch => ({
    argv,
    feeder: "xargs",
    stdin: file === undefined ? "" : call.stdin
  })
  // After `sh -c`, the input is code. Only its first word would run, but whoever wrote it meant the line.
  const takesCode = command.length > 1 && /(^|[ /])(ba|da|z|k)?sh( -\S+)* -\w*c$/.test(together(command.slice(-4)).text)
  const meant = takesCode && place === undefined ? bounded(itemsOf(input, separator || undefined, true)) : []
  const scripts = meant.map((line) => launch([...command, { ...wordAt(line, call), start: call.end }]))
  if (place !== undefined) return bounded(items).map((item) => launch(filled(command, place, item)))
  const words = (items.length === 0 ? [marks.plainText] : items).map((item) => ({
    ...wordAt(item, call),
    start: call.end,
    splits: mayBeCode(item)
  }))
  if (!has(options, "-n --max-args -L -l --max-lines -s --max-chars"))
    return [launch([...command, ...words]), ...scripts, ...(items.length === 0 ? [launch(command)] : [])]
  // Any item may come first in a batch.
  const size = Number(lastValue(options, "-n --max-args")) || mostRuns
  const batches = bounded(items).map((item, at) =>
    at < mostRuns && at < words.length
      ? words.slice(at, at + size)
      : [{ ...wordAt(item, call), splits: mayBeCode(item) }]
  )
  return batches
    .filter((_, at) => size === mostRuns || at % size === 0 || at === mostRuns)
    .map((batch) => launch([...command, ...batch]))
    .concat(scripts)
}

const parallel: Launcher = (call) => {
  const words = fromOperand(call, 0)
  const cut = words.findIndex(({ text }) => /^::::?\+?$/.test(text))
  const given =
    cut < 0
      ? itemsOf(call.stdin, "\n", true)
      : words[cut]?.text.startsWith("::::")
        ? [marks.anyText]
        : words.slice(cut + 1).map(({ text }) => text)
  const template = together(cut < 0 ? words : words.slice(0, cut))
  const place = /\{[\d./#%]*\}/g
  return bounded(given.filter((item) => !item.startsWith(":::"))).map((item) => {
    if (template.text === "") return asScript(wordAt(item, call))
    // It quotes each item, so none is code.
    const quoted = quotePosix(item.replaceAll(marks.anyText, marks.plainText))
    const text =
      template.text.search(place) < 0 ? `${template.text} ${quoted}` : template.text.replace(place, () => quoted)
    return { ...asScript(wordAt(text, template)), feeder: "xargs" }
  })
}

export interface Search {
  /** A path for each starting point that stands for all that is found there. */
  readonly found: ReadonlyArray<string>
  readonly deletes: boolean
  readonly commands: ReadonlyArray<{ readonly words: ReadonlyArray<Word>; readonly inPlace: boolean }>
  readonly outputs: ReadonlyArray<string>
}

/** Tests and options that leave in nearly everything. */
const unselective =
  /^-(depth|d|xdev|mount|mindepth|maxdepth|type|print0?|ls|follow|noleaf|a|and|o|or|true|prune|ignore_readdir_race)$/

export const searchOf = ({ words, args }: Call): Search => {
  const begin = args.findIndex((arg) => !/^-([HLPEXsx]+|O\d|-)$/.test(arg))
  const expression = args.findIndex((arg, at) => at >= begin && /^(-.|[(!]$)/.test(arg))
  const roots = begin < 0 ? [] : args.slice(begin, expression < 0 ? undefined : expression)
  const commands: Array<Search["commands"][number]> = []
  const outputs: Array<string> = []
  let name: string | undefined
  let isSelective = false
  let deletes = false
  let isRootOnly = false
  for (let at = expression < 0 ? args.length : expression; at < args.length; at++) {
    const arg = args[at] ?? ""
    const next = args[at + 1] ?? ""
    if (/^-(exec|ok)(dir)?$/.test(arg)) {
      let end = at + 1
      while (end < args.length && args[end] !== ";" && !(args[end] === "+" && args[end - 1] === "{}")) end++
      commands.push({ words: words.slice(at + 1, end), inPlace: arg.endsWith("dir") })
      at = end
    } else if (arg === "-delete") {
      // Tests that come after it spare nothing.
      deletes = true
      if (!isSelective) break
    } else if (/^-f(print[0f]?|ls)$/.test(arg)) outputs.push(next)
    else if (/^-(i?name|i?path|i?regex|printf)$/.test(arg)) {
      const isNegated = /^(!|-not)$/.test(args[at - 1] ?? "")
      if (arg.endsWith("name") && !isNegated) name ??= next
      isSelective ||= arg !== "-printf" && !/^[*\ufdd7]$/.test(next)
      at++
    } else {
      isRootOnly ||= arg === "-maxdepth" && next === "0"
      isSelective ||= (arg.startsWith("-") && !unselective.test(arg)) || (arg === "-type" && !/[fd]/.test(next))
    }
  }
  const below = isRootOnly
    ? ""
    : isSelective
      ? `/${marks.plainText}/${name === undefined || name.startsWith("*") ? marks.plainText : asGlob(name)}`
      : `/${marks.star}`
  return { found: (roots.length > 0 ? roots : ["."]).map((root) => root + below), deletes, commands, outputs }
}

const find: Launcher = (call) => {
  const { found, commands } = searchOf(call)
  const launches: Array<Launch> = []
  for (const { words, inPlace } of commands) {
    for (const path of words.length === 0 ? [] : bounded(found)) {
      const cwd = inPlace ? `${path}/..` : undefined
      const item = inPlace && !path.startsWith("/") ? `${call.cwd}/${path}` : path
      launches.push({ argv: filled(words, "{}", item), feeder: "find", cwd })
    }
  }
  return launches
}

const fd: Launcher = ({ words, args }) => {
  const at = args.findIndex((arg) => /^(-[a-zA-Z]*[xX]|--exec(-batch)?)$/.test(arg))
  const command = at < 0 ? [] : words.slice(at + 1, args.includes(";", at) ? args.indexOf(";", at) : undefined)
  const last = command.at(-1)
  if (last === undefined) return []
  const item = `./${marks.plainText}`
  const place = /\{[./]*\}/g
  const hasPlace = command.some(({ text }) => text.search(place) >= 0)
  return [{ argv: hasPlace ? filled(command, place, item) : [...command, wordAt(item, last)], feeder: "find" }]
}

export const feeders: Readonly<Record<string, Launcher>> = { xargs, parallel, find, "fd fdfind": fd }
