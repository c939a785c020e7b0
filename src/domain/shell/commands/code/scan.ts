/**
 * What a short program in another language does, as far as its calls show it. This is no parser: it knows the usual ways
 * to delete, write, read, query and run, and follows strings that are joined or held in a variable.
 */

import { asGlob, asTyped, isUnknown, marks } from "../../../text/marks.js"
import type { FileAction } from "../../Fact.js"
import type { CodeLanguage } from "./languages.js"
import { home, skeletonOf } from "./skeleton.js"
import { isSurePath } from "./surePath.js"

export interface Scan {
  /** It does something harmful that the other fields do not show. */
  risky: boolean
  forkBomb: boolean
  readonly scripts: Array<string>
  readonly argvs: Array<Array<string>>
  /** A path that is not sure is only the likeliest: its variable or the directory may have changed. */
  readonly files: Array<readonly [action: FileAction, path: string, isSure?: boolean]>
  readonly queries: Array<string>
}

const calls = {
  deleteTree:
    /^(rmtree|remove_tree|removedirs|rm_rf?|rmtree!?|remove_dir|remove_entry(_secure)?|rimraf(Sync)?|removeSync|emptyDir(Sync)?|dir_delete)$/,
  delete:
    /^(unlink(Sync)?|rm(Sync|_f)?|rmdirSync|truncate(Sync)?)$|^(os|Deno|file|fs|fse)\.remove$|^File\.delete$|^FileUtils\.remove$/,
  run: /^(system2?|popen[23]?|Popen|getoutput|getstatusoutput|check_(call|output)|shell_exec|passthru|proc_open|exec(Sync|File|FileSync|[lv]p?e?)|spawn(Sync)?|capture[23]e?|create_subprocess_\w+|execa|script)$|^(subprocess|sp)\.(run|call)$|^os\.execute$/,
  query: /^(execute(many|script|Raw\w*)?|exec|query|run|do|prepare|raw|sql|text|\$executeRaw\w*)$/,
  write:
    /^((write|append)File(Sync)?|createWriteStream|file_put_contents|writeTextFile(Sync)?)$|^(File|IO|Bun)\.write$/,
  copy: /^(copy(2|file|tree|File|FileSync)?|cp(Sync|_r)?|move|mv|rename(Sync)?)$|^os\.replace$/,
  read: /^(readFile(Sync)?|createReadStream|file_get_contents|readfile|readTextFile(Sync)?)$|^(File|IO)\.read(lines)?$/,
  network:
    /\b(urlopen|urlretrieve|requests\.\w+|httpx\.\w+|fetch|https?\.(get|request)|Net::HTTP|URI\.open|LWP|curl_exec|socket|axios)\b/
}

const homes = /^((pathlib\.)?Path\.home\(\)|[\w.()§]*homedir\(\)|Dir\.home|process\.env\.HOME|\$ENV\{HOME\})$/

/** Text up to the end of the call or statement, split at its own commas. */
const argumentsAt = (code: string, from: number, separators = ","): Array<string> => {
  const found: Array<string> = []
  const text = code.slice(from, from + 2048)
  let depth = 0
  let start = 0
  let at = 0
  for (; at < text.length; at++) {
    const character = text.charAt(at)
    if (character === "(" || character === "[" || character === "{") depth++
    else if ((character === ")" || character === "]" || character === "}") && depth-- === 0) break
    else if (
      depth === 0 &&
      (character === ";" || (character === "\n" && code[from - 1] !== "(" && code[from - 1] !== "["))
    )
      break
    else if (depth === 0 && separators.includes(character)) {
      found.push(text.slice(start, at).trim())
      start = at + 1
    }
  }
  return [...found, text.slice(start, at).trim()].filter((argument) => argument !== "")
}

class Reader {
  readonly code: string
  readonly strings: ReadonlyArray<string>
  private readonly assignments = new Map<string, string>()

  constructor(
    text: string,
    private readonly language: CodeLanguage,
    private readonly homePath: string
  ) {
    const { code, strings } = skeletonOf(text, language)
    // A function that is imported under another name goes by its own again.
    const aliases = new Map(
      Array.from(code.matchAll(/\b(rmtree|system|popen|unlink) as (\w{1,64})/g), ([, name = "", alias]) => [
        alias,
        name
      ])
    )
    this.code = aliases.size === 0 ? code : code.replace(/\b\w+(?=\()/g, (name) => aliases.get(name) ?? name)
    this.strings = strings
    for (const { 0: whole, 1: name = "", index } of code.matchAll(/(?<![\w$.])(\$?\w{1,64})[ \t]{0,8}=(?![=>~])/g)) {
      if (this.assignments.size > 256) break
      this.assignments.set(name, this.assignments.has(name) ? "?" : (argumentsAt(code, index + whole.length)[0] ?? "?"))
    }
  }

  /** The expression, or the one that a variable was given. */
  resolved(expression: string): string {
    return this.assignments.get(expression) ?? expression
  }

  /** The string that an expression gives, with a mark for each part that cannot be followed. */
  text(given: string, depth = 0): string {
    const expression = this.resolved(given)
    const literal = /^§(\d+)§(\.(format|split|strip|resolve|encode)\(.*| *%.*)?$/s.exec(expression)
    if (literal !== null) {
      const text = (this.strings[Number(literal[1])] ?? "").replaceAll(home, this.homePath)
      return literal[2] === undefined ? text : text.replace(/\{\w*\}|%[sd]/g, marks.plainText)
    }
    const variable = /^(?:[\w.$]*(?:environ(?:\.get)?|env|ENV|getenv|_SERVER))[[({]§(\d+)§[\])}]$/.exec(expression)
    if (homes.test(expression) || this.strings[Number(variable?.[1])] === "HOME") return this.homePath
    if (/^(sys\.executable|process\.execPath)$/.test(expression)) return this.language === "python" ? "python" : "node"
    if (/^(\w+\.)?(mkdtemp(Sync)?|mktmpdir|tempdir)\(/.test(expression)) return `/tmp/${marks.ownTemp}`
    if (depth > 3) return marks.plainText
    const joiners = this.language === "perl" || this.language === "php" ? "." : this.language === "awk" ? " " : "+/"
    const spaced = this.language === "awk" ? expression.replace(/§\d+§/g, " $& ") : expression
    const parts = argumentsAt(spaced, 0, joiners)
    if (parts.length > 1)
      return parts.map((part) => this.text(part, depth + 1)).join(expression.includes("/") ? "/" : "")
    const wrapped =
      /^(?:[\w.]*\b(?:Path|Pathname|str|expanduser|expand_path|expandvars|abspath|realpath|join|resolve|glob|text|sprintf|split))\(/.exec(
        expression
      )
    if (wrapped === null) return marks.plainText
    const inner = argumentsAt(expression, wrapped[0].length).map((part) => this.text(part, depth + 1))
    const path = wrapped[0].includes("sprintf") ? (inner[0] ?? "").replace(/%[sd]/g, marks.plainText) : inner.join("/")
    return wrapped[0].includes("glob") ? asGlob(path) : path
  }

  path(expression: string | undefined): string {
    return this.text(expression ?? "").replace(/^(~|\$HOME)(?=\/|$)/, () => this.homePath)
  }
}

const scanRun = (reader: Reader, args: ReadonlyArray<string>, name: string, scan: Scan): void => {
  const words = args.flatMap((argument) => {
    const expression = reader.resolved(argument)
    if (/^(\{|\w+\s*=|\w+:|function|\(.*=>)/s.test(expression)) return []
    return (expression.startsWith("[") ? argumentsAt(expression, 1) : [expression]).map((part) => reader.text(part))
  })
  const isArgv =
    reader.resolved(args[0] ?? "").startsWith("[") ||
    (words.length > 1 && !/^(popen|exec|execSync)$/.test(name) && !/\s/.test(words[0] ?? ""))
  if (isArgv) scan.argvs.push(words)
  else if (words[0] !== undefined) scan.scripts.push(words[0])
}

const scanCall = (
  reader: Reader,
  qualified: string,
  args: ReadonlyArray<string>,
  at: number,
  language: CodeLanguage,
  scan: Scan
): void => {
  const name = qualified.slice(qualified.lastIndexOf(".") + 1)
  const is = (pattern: RegExp): boolean => pattern.test(name) || pattern.test(qualified)
  const isBare = qualified === name
  const runsText =
    (name === "exec" &&
      (language === "javascript"
        ? /child_process/.test(reader.strings.join()) && !/^(re|regex|\w*(Re|Regex|attern)|db)?\.exec$/.test(qualified)
        : language !== "python" && isBare)) ||
    (/^(run|call)$/.test(name) &&
      (isBare ? /from subprocess/ : new RegExp(`subprocess as ${qualified.split(".")[0]}\\b`)).test(reader.code))
  if (
    is(calls.deleteTree) ||
    (is(calls.delete) && args.slice(1).some((more) => /recursive\W+(true|TRUE)/.test(more)))
  ) {
    scan.files.push(["deleteTree", reader.path(args[0]), isSurePath(reader, args, at)])
  } else if (is(calls.delete)) {
    const path = reader.path(args[0])
    scan.risky ||= isUnknown(path) && !name.startsWith("truncate")
    scan.files.push(["delete", path, isSurePath(reader, args, at)])
  } else if ((is(calls.run) && args.length > 0) || runsText) scanRun(reader, args, name, scan)
  else if (is(calls.query)) scan.queries.push(reader.text(args[0] ?? ""))
  else if (is(calls.write)) scan.files.push(["write", reader.path(args[0])])
  else if (is(calls.copy) && args.length > 1) {
    scan.files.push(["copy", reader.path(args[0])], ["write", reader.path(args[1])])
    if (!/^c/.test(name)) scan.files.push(["move", reader.path(args[0])])
  } else if (is(calls.read)) scan.files.push(["read", reader.path(args[0])])
  else if (/^f?open(Sync)?$/.test(name)) {
    const [first = "", second = "", third] = args.map((argument) => reader.path(argument.replace(/^mode\s*=\s*/, "")))
    const path = language === "perl" ? (third ?? second.replace(/^[<>\s]+/, "")) : first
    scan.files.push([/^(>|[wax][bt+]*$|r\+)/.test(second) ? "write" : "read", path])
  } else if (/^(process|os|Process)\.kill$|^posix_kill$/.test(qualified) || (isBare && name === "kill")) {
    if (args.includes("-1")) scan.argvs.push(["kill", "-9", "-1"])
  } else if (name === "chmod" || name === "chmodSync") {
    const mode = /\b0o?([0-7]{3,4})\b/.exec(args.join())?.[1]
    if (mode !== undefined) scan.argvs.push(["chmod", mode, reader.path(args.find((argument) => !/^0/.test(argument)))])
  }
}

/** Harm that shows in a program as a whole. */
const isRisky = (code: string, strings: ReadonlyArray<string>): boolean => {
  const isOnline =
    calls.network.test(code) || (/file_get_contents/.test(code) && strings.some((text) => /^https?:/.test(text)))
  const evaluates = /(?<![\w.])(eval|exec|Function)\b(?!\s*\(?\s*§\d+§\s*\))|\.then\(eval\)/.test(code)
  const sendsSecrets =
    /\b(os\.environ|process\.env|ENV)\b(?!\s*[[{]|\.(get|fetch|[A-Z]))/.test(code) &&
    /\b(data|json|body|post|POST|send\w*)\b/.test(code)
  return (
    (evaluates &&
      (isOnline || /b64decode|decode_?64|base64_decode|atob|Buffer\.from|stdin|STDIN|fromhex|decompress/.test(code))) ||
    (isOnline && sendsSecrets) ||
    (/\b(array_map|array_walk|call_user_func)\b/.test(code) &&
      strings.some((text) => /^(unlink|rmdir|system)$/.test(text))) ||
    (/socket|Socket|fsockopen/.test(code) && /dup2|pty\.spawn|\bexec\b|open\(STDIN/.test(code)) ||
    /\b(drop_?[dD]atabase|drop_all|drop_collection|flush(all|db|All|Db)|delete_(bucket|db_instance|table|stack|cluster)|terminate_instances|deleteMany\(\s*(\{\s*\})?\s*\)|delete_many\(\{\}\)|all\(\)\.delete|delete_all|destroy_all)/.test(
      code
    )
  )
}

export const scanCode = (
  text: string,
  language: CodeLanguage,
  homePath: string,
  spend: (units: number) => void
): Scan => {
  const reader = new Reader(asTyped(text), language, homePath)
  const { code, strings } = reader
  const scan: Scan = { risky: isRisky(code, strings), forkBomb: false, scripts: [], argvs: [], files: [], queries: [] }
  const needsBrackets = language === "python" || language === "javascript"
  const callSite = needsBrackets
    ? /(?<![\w$])(\w{0,64}\.)?([\w$]{1,64})\s{0,8}\(/g
    : /(?<![\w$])(\w{0,64}\.)?(\w{1,64})(?:\s{0,8}\(|[ \t]+(?=[§$@<\dA-Z]|glob)|(?=[ \t]*(?:[;}]|for\b|$)))/g
  for (const { 0: whole, 1: owner = "", 2: name = "", index } of code.matchAll(callSite)) {
    if (/\b(def|function|sub|class)\s+$/.test(code.slice(Math.max(0, index - 12), index))) continue
    if (
      !/rm|remov|rim|empty|del|unlink|trunc|sys|open|output|check|exec|pass|spawn|capture|subprocess|script|run|call|query|do|prepare|raw|sql|text|write|append|contents|cop|cp|move|mv|re(name|place|ad)|kill|chmod/i.test(
        name
      )
    )
      continue
    const args = argumentsAt(code, index + whole.length)
    spend(1 + (args.join().length >> 4))
    scanCall(reader, owner + name, args, index, language, scan)
  }
  for (const [, path = "", method = ""] of code.matchAll(
    /(?<![\w.])((?:pathlib\.)?Path\(§\d+§\)|\(Path\.home\(\)[ /§\d]{1,64}\)|\w{1,64})(?:\.expanduser\(\))?\.(write|read)_(?:text|bytes)\(/g
  ))
    scan.files.push([method === "write" ? "write" : "read", reader.path(path.replace(/^\((.*)\)$/, "$1"))])
  if (language === "awk") {
    for (const [, operator, target = "", source] of code.matchAll(
      /(?:\bprintf?\b[^;}\n|>]{0,256})(\||>>?)\s{0,8}(§\d+§|\w+)|(§\d+§|\w{1,64})\s{0,8}\|\s{0,8}getline/g
    )) {
      const text = reader.text(source ?? target)
      if (operator?.startsWith(">")) scan.files.push(["write", text])
      else scan.scripts.push(source === undefined ? `echo ${marks.anyText} | ${text}` : text)
    }
  }
  scan.forkBomb =
    /\bfork\b(\(\))?\s+while\b|\b(while\s*\(?\s*(True|true|1)\s*\)?|loop|for\s*\(;;\))\s*[:{]?\s*(\w+\.|pcntl_)?fork\b/.test(
      code
    )
  return scan
}
