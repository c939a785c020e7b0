/** What a program prints, as far as that can be known. */
import { isSecretName } from "../../config/secrets/classify.js"
import type { Texts } from "../../text/marks.js"
import { blur, excerpt, isExact, marks, mayBeCode, nothing, originsOf, unmarked } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"
import type { Call, ShellContext } from "../Fact.js"
import { searchOf } from "./feeders.js"
import { byName, has, lastValue } from "./options.js"
import { echoed, formatted } from "./printing.js"
import { patternHits, picksOwnProcess } from "./processes.js"

export interface Inputs {
  readonly around: ShellContext
  /** What the files that it reads hold. */
  readonly contents: ReadonlyArray<string>
}

type Output = (call: Call, inputs: Inputs) => Texts | undefined

const plainText: Texts = [`${marks.plainText}\n`]

const opened = (text: string): string => text.replaceAll(marks.onDisk, marks.anyText)

const cat: Output = ({ options, stdin }, { contents }) => {
  if (options.flags.length > 0) return undefined
  const parts = options.operands.length === 0 || options.operands.includes("-") ? [...contents, stdin] : contents
  return [opened(parts.length > 1 && options.operands.includes("-") ? blur(parts) : parts.join(""))]
}

/** A selection from a listing is a listing still. */
const filter: Output = ({ stdin, args, program, options }, { contents, around }) => {
  const isSearch = program.endsWith("grep") && !has(options, "-v") && stdin.includes(marks.processes)
  const own =
    isSearch && options.operands.some((pattern) => patternHits(pattern, around.own.commandLines))
      ? marks.ownProcess
      : ""
  const isListing = contents.length === 0 && !isExact(stdin) && !mayBeCode(stdin)
  return [(isListing ? `${excerpt([stdin.trim()])}\n` : blur([stdin, ...args, ...contents])) + own]
}

const decodedText = (input: string): Array<string> => {
  const digits = input.replace(/\s/g, "")
  return /^[A-Za-z\d+/]*={0,2}$/.test(digits) && digits.length % 4 === 0 && !/^=|^.=/.test(digits.slice(-4))
    ? [unmarked(atob(digits))]
    : []
}

const decoder =
  (flags: string, decode: (input: string) => Array<string> = () => []): Output =>
  ({ options, stdin, args }, { contents }) =>
    flags === "" || has(options, flags) || args.includes("-d")
      ? [blur([stdin, ...contents]) + marks.decoded, ...decode(contents[0] ?? stdin)]
      : undefined

const downloaded: Texts = [marks.anyText + marks.downloaded]

const ofOperand =
  (change: (path: string, call: Call) => string): Output =>
  (call) => {
    const { operands } = call.options
    if (operands.length === 1 && isExact(operands[0] ?? "")) return [`${change(operands[0] ?? "", call)}\n`]
    return [`${excerpt(operands)}\n`]
  }

const lookedUp: Output = ({ options: { operands } }) =>
  operands.length === 1 && /^[\w.+-]+$/.test(operands[0] ?? "") ? [`/${marks.plainText}/${operands[0]}\n`] : plainText

/** Tools that print their own shell set-up, for `eval`. One that a project supplies could print anything. */
const setUp =
  (words: RegExp): Output =>
  ({ name, args }) =>
    /^(\/(usr|opt|bin|home\/linuxbrew)\/.*|[^/]+)$/.test(name) && !name.includes("..") && words.test(args.join(" "))
      ? [`: ${marks.plainText}\n`]
      : undefined

const outputFor = byName<Output>({
  "ssh-agent": setUp(/^(-[sck] ?|-t \w+ ?)*$/),
  dircolors: setUp(/^(-b|--sh)?$/),
  brew: setUp(/^shellenv( \w+)?$/),
  "pyenv rbenv nodenv goenv jenv starship zoxide": setUp(/^(virtualenv-)?init( [\w-]+)*$/),
  "conda mamba micromamba": setUp(/^shell[. ](\w+ )?hook( [\w-]+)*$/),
  "fnm opam minikube": setUp(/^(docker-)?env( [\w=-]+)*$/),
  echo: ({ args }) => echoed(args),
  printf: ({ args }) => [formatted(args)],
  yes: ({ args }) => [`${args.join(" ") || "y"}\n`],
  cat,
  tee: ({ stdin }) => [opened(stdin)],
  "true false : sleep mkdir touch": () => nothing,
  "grep egrep fgrep sort uniq head tail cut": filter,
  rg: (call, inputs) => (has(call.options, "-l --files --files-with-matches") ? plainText : filter(call, inputs)),
  pwd: ({ cwd }) => [`${cwd}\n`],
  ls: ({ options: { operands, flags } }) =>
    flags.every(([name]) => /^-[aA1]$/.test(name)) && operands.length === 0
      ? [`${marks.star}\n`]
      : flags.some(([name]) => name === "-d") && flags.every(([name]) => /^-[d1]$/.test(name)) && operands.length > 0
        ? [`${operands.join("\n")}\n`]
        : plainText,
  "whoami id hostname uname nproc arch seq wc fd fdfind tty uuidgen logname getconf": () => plainText,
  date: ({ args }) => [`${excerpt(args.filter((arg) => arg.startsWith("+")).map((arg) => arg.replace(/ /g, "")))}\n`],
  git: ({ options: { operands }, args }) =>
    /^(rev-parse|describe|ls-files|merge-base|symbolic-ref)$/.test(operands[0] ?? "") ||
    args.some((arg) => /^--(name-only|show-current)$/.test(arg))
      ? plainText
      : undefined,
  mktemp: ({ options, args }) => {
    const elsewhere =
      lastValue(options, "--tmpdir") ?? args.find((arg) => arg.includes("/") && !arg.startsWith("/tmp/"))
    return elsewhere === undefined ? [`/tmp/${marks.ownTemp}\n`] : plainText
  },
  "which type command": lookedUp,
  basename: ofOperand((path) => baseName(path.replace(/\/+$/, ""))),
  dirname: ofOperand((path) => (path.includes("/") ? path.replace(/\/[^/]+\/?$/, "") || "/" : ".")),
  "realpath readlink": ofOperand((path, { cwd }) => (path.startsWith("/") ? path : `${cwd}/${path}`)),
  find: (call) =>
    call.args.includes("-printf")
      ? undefined
      : [
          searchOf(call)
            .found.map((path) => path + (call.args.includes("-print0") ? "\0" : "\n"))
            .join("")
        ],
  "curl wget fetch http https xh aria2c nc ncat netcat lynx irm iwr invoke-webrequest invoke-restmethod": () =>
    downloaded,
  "aws gsutil gh rclone": ({ args }) => (args.some((arg) => /^(-|cat|api)$/.test(arg)) ? downloaded : undefined),
  base64: decoder("-d -D --decode", decodedText),
  "base32 basenc openssl gpg": decoder("-d --decode --decrypt"),
  xxd: decoder("-r"),
  "rev uudecode": decoder("", (input) =>
    isExact(input) ? [input.replace(/[^\n]+/g, (line) => [...line].reverse().join(""))] : []
  ),
  "pgrep pidof": (call, { around }) => [
    marks.plainText + marks.processes + (picksOwnProcess(call, around) ? marks.ownProcess : "")
  ],
  "lsof fuser": () => [marks.plainText + marks.processes],
  ps: ({ args }) => [
    marks.anyText + marks.processes + (/^(-[a-z]*[eA]|-?[a-z]*(ax|aux))/.test(args[0] ?? "") ? marks.everyProcess : "")
  ],
  // One column of every line is all of them still.
  "awk tr": (call, { contents }) => {
    const keepsAll = call.program === "tr" || /^(NR ?> ?1 ?)?\{ ?print \$\d ?\}$/.test(call.options.operands[0] ?? "")
    return [
      blur([call.stdin, ...call.args, ...contents]) +
        (keepsAll && call.stdin.includes(marks.everyProcess) ? marks.everyProcess : "")
    ]
  },
  "env set export declare": () => [marks.anyText + marks.secret],
  printenv: ({ args }) =>
    args.length === 0 ? [marks.anyText + marks.secret] : args.some(isSecretName) ? [marks.secret] : undefined
})

export const outputOf = (call: Call, inputs: Inputs): Texts =>
  outputFor(call.program)?.(call, inputs) ?? [marks.anyText + originsOf([call.stdin, ...call.args, ...inputs.contents])]
