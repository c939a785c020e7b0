/** What each known program does to the files that it is given. */

import { marks } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"
import type { Call, FileAction } from "../Fact.js"
import { searchOf } from "./feeders.js"
import { byName, has, lastValue, mayHave, parseOptions, valuesOf } from "./options.js"
import { syntaxOf } from "./syntax.js"

export interface FileOperation {
  readonly action: FileAction
  readonly path: string
  /** What a written file will hold: the program's output, or the same as another file. */
  readonly content?: "output" | { readonly copyOf: string } | { readonly linkTo: string } | undefined
  readonly append?: boolean | undefined
}

type Touches = (call: Call) => ReadonlyArray<FileOperation>

const each = (
  action: FileAction,
  paths: ReadonlyArray<string | undefined>,
  more?: Partial<FileOperation>
): Array<FileOperation> => {
  const touches: Array<FileOperation> = []
  for (const path of paths)
    if (path !== undefined && path !== "" && path !== "-")
      touches.push({ action, path, content: more?.content, append: more?.append })
  return touches
}

const operands =
  (action: FileAction, skip = 0): Touches =>
  ({ options }) =>
    each(action, options.operands.slice(skip))

const rm: Touches = ({ options }) => {
  // An unknown first word of several could be `-r`.
  const mayRecurse =
    options.operands.length > 1 && /^[\ufffe\uffff]$/.test(options.operands[0] ?? "") && options.flags.length === 0
  return each(mayRecurse || mayHave(options, "-r -R --recursive") ? "deleteTree" : "delete", options.operands)
}

const isRemote = (path: string): boolean => /^[^/]*:/.test(path)

/** The last operand may be a directory or the new name, so both count. */
const transfer = (call: Call, action: FileAction | undefined, given = call.options.operands): Array<FileOperation> => {
  const directory = lastValue(call.options, "-t --target-directory")
  const sources = directory === undefined ? given.slice(0, -1) : given
  const target = directory ?? given.at(-1) ?? ""
  const isLink = call.program === "ln"
  const isDirectory = directory !== undefined || sources.length > 1 || /(^|\/)\.{0,2}$/.test(target)
  const touches =
    action === undefined ? [] : each(target === "/dev/null" && action === "move" ? "delete" : action, sources)
  for (const source of sources) {
    const inside = `${target}/${baseName(source.endsWith("/") ? source.replace(/\/+$/, "") : source)}`
    const content = isLink ? { linkTo: source } : { copyOf: source }
    touches.push(
      ...each("write", isDirectory ? [inside] : target.startsWith("/dev/") ? [target] : [target, inside], { content })
    )
  }
  return sources[0] === "/dev/null" ? [...touches, ...each("empty", [target])] : touches
}

const copyOrUpload: Touches = (call) => {
  const { options } = call
  if (call.program === "rsync" && has(options, "-n --dry-run --list-only")) return []
  const given = options.operands.slice(/^(scp|rsync)$/.test(call.program) ? 0 : call.program === "aws" ? 2 : 1)
  const [sources, target = ""] = [given.slice(0, -1), given.at(-1)]
  if (isRemote(target))
    return each(
      "upload",
      sources.filter((source) => !isRemote(source))
    )
  const wipes = has(options, "--delete") && sources.length === 1 && /(empty|blank)[^/]*\/$/i.test(sources[0] ?? "")
  const touches = transfer({ ...call, options: { ...options, flags: [] } }, "copy", given)
  return [...touches.filter(({ path }) => !isRemote(path)), ...(wipes ? each("deleteTree", [target]) : [])]
}

const dd: Touches = ({ args }) => {
  const named = (name: string): Array<string> => args.flatMap((arg) => (arg.startsWith(name) ? arg.slice(3) : []))
  const isBlank = /^\/dev\/(zero|null|u?random)$/.test(named("if=")[0] ?? "")
  return [
    ...each("read", named("if=")),
    ...each("write", named("of="), { content: "output" }),
    ...(isBlank ? each("empty", named("of=")) : [])
  ]
}

/** Its first operand is a pattern or a program, unless a flag gave that. */
const inputsOf = ({ options }: Call, flags: string): ReadonlyArray<string> =>
  options.operands.slice(has(options, flags) ? 0 : 1)

const editing =
  (flags: string, inPlace: string): Touches =>
  (call) =>
    each(mayHave(call.options, inPlace) ? "write" : "read", inputsOf(call, flags))

const tar: Touches = (call) => {
  const args = call.args.map((arg, at) =>
    at === 0 && /^[a-zA-Z]+$/.test(arg) ? `-${arg.replace("f", "")}${arg.includes("f") ? "f" : ""}` : arg
  )
  const options = parseOptions(args, syntaxOf("tar", args))
  const directory = lastValue(options, "-C --directory")
  if (has(options, "-x --extract")) return each("write", [`${directory ?? "."}/${marks.plainText}`])
  if (!has(options, "-c --create -r -u")) return []
  const members = options.operands.map((path) =>
    directory === undefined || path.startsWith("/") ? path : `${directory}/${path}`
  )
  return [
    ...each("copy", members),
    ...each("write", valuesOf(options, "-f --file"), { content: "output" }),
    ...(has(options, "--remove-files") ? each("deleteTree", members) : [])
  ]
}

const urlNames = ({ options }: Call): Array<string> =>
  options.operands.map((url) => baseName(url.replace(/[?\ufdd8#].*/s, "")))

const curl: Touches = (call) => {
  const { options } = call
  const data = valuesOf(options, "-d --data --data-binary --data-ascii --data-urlencode --json").map(
    (value) => /^[^=@]*@(.*)$/s.exec(value)?.[1]
  )
  const forms = valuesOf(options, "-F --form").map((value) => /^[^=]*=[@<]"?([^;"]*)/.exec(value)?.[1])
  const directory = lastValue(options, "--output-dir")
  const saved = [...valuesOf(options, "-o --output"), ...(has(options, "-O --remote-name") ? urlNames(call) : [])]
  return [
    ...each("upload", [...data, ...forms, ...valuesOf(options, "-T --upload-file")]),
    ...each(
      "read",
      options.operands.map((url) => /^file:\/\/(.*)/s.exec(url)?.[1])
    ),
    ...each(
      "write",
      saved.map((path) => (directory === undefined ? path : `${directory}/${path}`)),
      { content: "output" }
    )
  ]
}

const wget: Touches = (call) => {
  const { options } = call
  const directory = lastValue(options, "-P --directory-prefix") ?? "."
  const named = valuesOf(options, "-O --output-document")
  const saved = named.length > 0 ? named : urlNames(call).map((name) => `${directory}/${name}`)
  return [
    ...each("upload", valuesOf(options, "--post-file --body-file")),
    ...each("write", saved, { content: "output" })
  ]
}

const find: Touches = (call) => {
  const { found, deletes, outputs } = searchOf(call)
  return [...each("deleteTree", deletes ? found : []), ...each("write", outputs)]
}

const afterFlag = ({ args }: Call, flag: RegExp): Array<string | undefined> =>
  args.flatMap((arg, at) => (flag.test(arg) ? args[at + 1] : []))

const readerFor = byName<Touches>({
  rm,
  "rimraf del-cli": operands("deleteTree"),
  "remove-item": ({ args }) =>
    each(
      args.some((arg) => /^-r/i.test(arg)) ? "deleteTree" : "delete",
      args.filter((arg) => !arg.startsWith("-"))
    ),
  unlink: operands("delete"),
  "shred srm wipe": (call) => [...operands("empty")(call), ...operands("write")(call)],
  truncate: (call) => [
    ...operands("write")(call),
    ...(/^[+>]/.test(lastValue(call.options, "-s --size") ?? "") ? [] : operands("empty")(call))
  ],
  "cp install ditto": (call) => (has(call.options, "-d") && call.program === "install" ? [] : transfer(call, "copy")),
  mv: (call) => transfer(call, "move"),
  ln: (call) =>
    transfer(
      call,
      undefined,
      call.options.operands.length === 1 && !has(call.options, "-t") ? [...call.options.operands, "."] : undefined
    ),
  "scp rsync": copyOrUpload,
  "gsutil rclone": (call) =>
    /^(cp|copy|copyto|sync|rsync)$/.test(call.options.operands[0] ?? "") ? copyOrUpload(call) : [],
  aws: (call) =>
    call.options.operands[0] === "s3" && /^(cp|sync|mv)$/.test(call.options.operands[1] ?? "")
      ? copyOrUpload(call)
      : [],
  gh: (call) => (call.args[0] === "gist" ? operands("upload", 2)(call) : []),
  "http https xh": ({ args }) =>
    each(
      "upload",
      args.map((arg) => /^[\w-]*(?::?=)?@(.*)$/s.exec(arg)?.[1])
    ),
  "mail mailx mutt": (call) => each("upload", afterFlag(call, /^-[aA]$/)),
  "tee sponge": ({ options }) =>
    each("write", options.operands, { content: "output", append: has(options, "-a --append") }),
  "touch sudoedit vi vim nvim nano emacs ed ex patch dos2unix": operands("write"),
  sudo: (call) => (has(call.options, "-e --edit") ? operands("write")(call) : []),
  dd,
  "nwipe fio qemu-img": ({ program, args }) =>
    each(
      "write",
      program === "qemu-img"
        ? args[0] === "convert"
          ? args.slice(-1)
          : []
        : program === "nwipe" || args.some((arg) => /write|rw=(rand)?rw/.test(arg))
          ? args.map((arg) => /(?:^|=)(\/dev\/.*)/.exec(arg)?.[1])
          : []
    ),
  "ddrescue badblocks": ({ options, program }) =>
    each("write", program === "ddrescue" ? [options.operands[1]] : has(options, "-w") ? options.operands : []),
  "chmod chown chgrp chattr setfacl": operands("permit"),
  sed: editing("-e --expression -f --file", "-i -I --in-place"),
  "perl ruby": (call) => (has(call.options, "-p -n -i") ? editing("-e -E", "-i")(call) : []),
  "awk gawk mawk nawk": editing("-f -e --file --source", "-i"),
  yq: (call) => each(has(call.options, "-i --inplace") ? "write" : "read", call.options.operands.slice(-1)),
  jq: editing("-f", ""),
  "grep egrep fgrep zgrep rg ag": (call) =>
    has(call.options, "-q --quiet -l -L -c --count --files-with-matches --files")
      ? []
      : each("read", inputsOf(call, "-e --regexp -f --file")),
  "cat tac nl head tail less more most bat batcat view base32 xxd od hexdump hd strings cut uniq paste rev fold column diff comm zcat pv":
    operands("read"),
  "sort base64": (call) => [
    ...operands("read")(call),
    ...each("write", valuesOf(call.options, "-o --output"), { content: "output" })
  ],
  "gzip bzip2 xz zstd": (call) =>
    operands(call.program === "zstd" || has(call.options, "-c -k -l -t --stdout --keep") ? "copy" : "move")(call),
  "zip 7z": (call) => {
    const [archive, ...members] = call.options.operands.slice(call.program === "7z" ? 1 : 0)
    return [
      ...each(has(call.options, "-m") || call.args.includes("-sdel") ? "deleteTree" : "copy", members),
      ...each("write", [archive], { content: "output" })
    ]
  },
  unzip: ({ options }) =>
    each(
      "write",
      valuesOf(options, "-d").map((directory) => `${directory}/${marks.plainText}`)
    ),
  openssl: (call) => [
    ...(/^(enc|base64|rsa|ec|pkey)$/.test(call.args[0] ?? "") &&
    !call.args.some((arg) => /^-(noout|pubout|pubin)$/.test(arg))
      ? each("read", afterFlag(call, /^-in$/))
      : []),
    ...each("write", afterFlag(call, /^-(key)?out$/))
  ],
  "ssh-keygen": (call) =>
    call.args.some((arg) => /^-[a-zA-Z]*[lyFeBLQ]/.test(arg)) ? [] : each("write", afterFlag(call, /^-f$/)),
  "sqlite3 sqlite": ({ options, args }) =>
    args.some((arg) => /^\s{0,8}(insert|update|delete|drop|alter|replace)\b/i.test(arg))
      ? each("write", options.operands.slice(0, 1))
      : [],
  tar,
  curl,
  "wget aria2c": wget,
  find
})

export const touchesOf = (call: Call): ReadonlyArray<FileOperation> => readerFor(call.program)?.(call) ?? []
