/** Programs that run another command on the same machine. */

import { marks } from "../../text/marks.js"
import { baseName } from "../../text/paths.js"
import type { Call, Word } from "../Fact.js"
import { isFamiliar } from "./familiar.js"
import type { Launch, Launcher } from "./Launch.js"
import {
  afterDashes,
  asScript,
  flagsNamed,
  flagWords,
  following,
  fromOperand,
  orShell,
  reread,
  together,
  wordAt
} from "./Launch.js"
import { has, lastValue, valuesOf } from "./options.js"
import { isServiceClient } from "./services.js"
import { splitString } from "./splitString.js"

const argv = (words: ReadonlyArray<Word>, more: Omit<Launch, "argv"> = {}): Array<Launch> =>
  words.length === 0 ? [] : [{ ...more, argv: words }]

/** Runs the rest of its arguments, after `skip` operands of its own, unless one of these flags makes it only look. */
const plain =
  (skip = 0, unless = ""): Launcher =>
  (call) =>
    has(call.options, unless) ? [] : argv(fromOperand(call, skip))

const withAssignments = (words: ReadonlyArray<Word>): { env: Array<string>; rest: Array<Word> } => {
  const first = words.findIndex(({ text }) => !/^[^=]+=/.test(text))
  const count = first < 0 ? words.length : first
  return { env: words.slice(0, count).map(({ text }) => text), rest: words.slice(count) }
}

const sudo: Launcher = (call) => {
  const { options } = call
  if (has(options, "-l --list -e --edit -V --version -K -v --validate --help")) return []
  const { env, rest } = withAssignments(fromOperand(call, 0))
  const isLogin = has(options, "-i --login")
  if (rest.length === 0 && !isLogin && !has(options, "-s --shell")) return []
  const cwd = isLogin ? "/root" : lastValue(options, "-D --chdir")
  return [{ ...orShell(rest, call), env, cwd, elevated: true, cleared: !has(options, "-E --preserve-env") }]
}

const su: Launcher = (call) => {
  const { options, words } = call
  const scripts = flagWords(call, "-c --command --session-command").map(asScript)
  const isLogin = options.operands[0] === "-" || has(options, "-l --login")
  const rest = options.places.slice(has(options, "-u --user") ? 0 : options.operands[0] === "-" ? 2 : 1)
  const given = words.slice(rest[0] ?? words.length)
  const command = has(options, "-u --user") || given.length === 0 ? given : [wordAt("sh", call), ...given]
  const payloads = scripts.length > 0 ? scripts : [orShell(command, call)]
  return payloads.map((payload) => ({
    ...payload,
    elevated: true,
    cleared: isLogin,
    cwd: isLogin ? "/root" : undefined
  }))
}

const env: Launcher = (call, { variable }) => {
  const { words, options } = call
  const [split] = flagsNamed(call, "-S --split-string")
  const cleared = has(options, "-i --ignore-environment -u --unset") || options.operands[0] === "-"
  if (split !== undefined) {
    const [, text = "", from, to] = split
    const inserted = splitString(text, variable).map((word) => wordAt(word, words[to] ?? call))
    return argv([wordAt("env", call), ...words.slice(0, from), ...inserted, ...words.slice(to + 1)], { cleared })
  }
  const given = withAssignments(fromOperand(call, options.operands[0] === "-" ? 1 : 0))
  return argv(given.rest, { env: given.env, cleared, cwd: lastValue(options, "-C --chdir") })
}

const flock: Launcher = (call) => {
  const [first, second] = fromOperand(call, 1)
  return /^(-c|--command)$/.test(first?.text ?? "") && second ? [asScript(second)] : argv(fromOperand(call, 1))
}

/** `tool run COMMAND`, as package managers have it. */
const runner =
  (verbs: RegExp, skip = 1): Launcher =>
  (call) => {
    const isRun = verbs.test(call.options.operands[0] ?? "")
    return isRun ? [...argv(fromOperand(call, skip)), ...flagWords(call, "-c --call").map(asScript)] : []
  }

/** A package script that is named after a tool, or the tool itself, which Yarn, pnpm and Bun run as if it were one. */
export const packageTool = (call: Call): Array<Launch> => {
  const words = fromOperand(call, /^run(-script)?$/.test(call.options.operands[0] ?? "") ? 1 : 0)
  const name = words[0]?.text ?? ""
  const isTool =
    /^(prisma|rimraf|sequelize|knex|typeorm|cdk|sst|serverless|lerna|changeset|vsce)$/.test(name) ||
    isServiceClient(name)
  const dashes = words.findIndex(({ text }) => text === "--")
  return isTool ? argv(words.filter((_, at) => at !== dashes)) : []
}

/** `tool exec … -- COMMAND`, as secret managers have it. */
const dashed =
  (verbs: RegExp): Launcher =>
  (call) =>
    verbs.test(call.options.operands[0] ?? "") ? argv(afterDashes(call)) : []

const operandWords = ({ words, options }: Call): Array<Word> => options.places.flatMap((at) => words[at] ?? [])

const git: Launcher = (call) => {
  const [verb, second] = call.options.operands
  const configured = flagWords(call, "-c").flatMap((word) => {
    const [, code] =
      /^(?:alias\.[^=]+=!|(?:core\.(?:pager|editor|sshcommand|fsmonitor)|sequence\.editor)=)(.*)$/is.exec(word.text) ??
      []
    return code === undefined ? [] : wordAt(code, word)
  })
  const given =
    verb === "rebase" || verb === "difftool"
      ? following(call, /^(-x|--exec|--extcmd)$/)
      : verb === "filter-branch"
        ? following(call, /^--\w+-filter$/)
        : []
  const rest = fromOperand(call, 2)
  const runs = (verb === "submodule" && second === "foreach") || (verb === "bisect" && second === "run")
  const own = runs && rest.length > 0 ? [rest.length === 1 ? asScript(together(rest)) : { argv: rest }] : []
  return [...[...configured, ...given].map(asScript), ...own]
}

const tmuxCommand = (words: ReadonlyArray<Word>): Array<Launch> => {
  const args = words.map(({ text }) => text)
  const verb = args.findIndex((arg) =>
    /^(new(-session|-window|w)?|split(-window|w)|run(-shell)?|send(-keys)?|respawn-\w+)$/.test(arg)
  )
  const isValue = (at: number): boolean => /^-\w*[sntcexylF]$/.test(args[at - 1] ?? "")
  const first = args.findIndex((arg, at) => at > verb && !arg.startsWith("-") && !isValue(at))
  if (verb < 0 || first < 0) return []
  const rest = words.slice(first)
  if (!args[verb]?.startsWith("send")) return [rest.length === 1 ? asScript(together(rest)) : { argv: rest }]
  const keys = rest.map(({ text }) => (/^(Enter|C-m|C-j)$/.test(text) ? "\n" : text === "Space" ? " " : text)).join("")
  return [{ code: wordAt(keys, together(rest)), language: "keystrokes" }]
}

const tmux: Launcher = ({ words }) => {
  const commands: Array<Array<Word>> = [[]]
  for (const word of words) word.text === ";" ? commands.push([]) : commands.at(-1)?.push(word)
  return commands.flatMap(tmuxCommand)
}

const screen: Launcher = ({ words, args }) => {
  const first = args.findIndex((arg, at) => !arg.startsWith("-") && !/^-\w*[Scprt]$/.test(args[at - 1] ?? ""))
  const keys = args[first] === "stuff" ? words[first + 1] : undefined
  if (keys !== undefined)
    return [{ code: wordAt(keys.text.replace(/\\[nr]|\^M/g, "\n"), keys), language: "keystrokes" }]
  return first < 0 || args.includes("-X") ? [] : argv(words.slice(first))
}

const tar: Launcher = (call) =>
  flagWords(call, "--to-command --checkpoint-action -I --use-compress-program").map((word) =>
    asScript(wordAt(word.text.replace(/^exec=/, ""), word))
  )

const editor: Launcher = (call) =>
  [...following(call, /^(-c|--cmd)$/), ...call.words.filter(({ text }) => text.startsWith("+"))].flatMap((word) => {
    const [, code] = /^\+?:?(?:sil\w* )?!(.*)$/s.exec(word.text) ?? []
    return code === undefined ? [] : { code: wordAt(code, word), language: "keystrokes" as const }
  })

const sed: Launcher = (call) =>
  (has(call.options, "-e --expression") ? flagWords(call, "-e --expression") : operandWords(call).slice(0, 1)).flatMap(
    (word) => {
      const [, code] = /^\s*(?:\d+|\$)?\s*e\s+(.*)$/m.exec(word.text.slice(0, 4096)) ?? []
      // The `e` flag runs each line that it has changed.
      const runsInput = /^s(\W)(?:(?!\1).)*\1(?:(?!\1).)*\1[gipm\d]*e[gipm\d]*$|^e$/s.test(word.text.slice(0, 4096))
      return code !== undefined || runsInput ? asScript(wordAt(code ?? marks.anyText, word)) : []
    }
  )

/** A program that we do not know may be a launcher, so words of its own that read as a risky command count as one. */
export const guessedLaunches = ({ program, args, words }: Call): Array<Launch> => {
  if (args.length < 2 || isFamiliar(program)) return []
  const starts = (arg: string, next = ""): boolean =>
    (arg === "rm" && /^-[a-z]*r/i.test(next)) ||
    (/^(ba)?sh$/.test(arg) && /^-\w*c$/.test(next)) ||
    (arg === "dd" && /^[io]f=/.test(next)) ||
    (/^mkfs\.\w+$/.test(arg) && /^[-/]/.test(next))
  const first = args.findIndex((arg, at) => starts(baseName(arg), args[at + 1]))
  return first < 0 ? [] : argv(words.slice(first))
}

export const launchers: Readonly<Record<string, Launcher>> = {
  "sudo sudo-rs doas run0 pkexec": sudo,
  "su runuser": su,
  env,
  flock,
  git,
  tmux,
  screen,
  tar,
  sed,
  "vi vim nvim ex": editor,
  [`nohup setsid time nice stdbuf strace ltrace sshpass caffeinate xvfb-run proxychains proxychains4 sandbox-exec numactl
  cpulimit busybox toybox fakeroot firejail torsocks unbuffer chronic rlwrap eatmydata valgrind prlimit arch tini dumb-init
  noglob nocorrect systemd-inhibit dbus-run-session with-contenv ifne setpriv dotenv env-cmd exec`]: plain(),
  "shx systemd-cat ssh-agent": plain(),
  "timeout setarch faketime gosu su-exec s6-setuidgid": plain(1),
  ionice: plain(0, "-p --pid -P --pgid -u --uid"),
  taskset: plain(1, "-p --pid"),
  chrt: (call, knowledge) =>
    plain(/^[\d\ufffe]+$/.test(call.options.operands[0] ?? "") ? 1 : 0, "-p --pid -m --max")(call, knowledge),
  chroot: (call) => (call.options.operands.length === 0 ? [] : [{ ...orShell(fromOperand(call, 1), call), cwd: "/" }]),
  "unshare nsenter": (call) => [orShell(fromOperand(call, 0), call)],
  "systemd-run": (call) => argv(fromOperand(call, 0), { cleared: true, env: valuesOf(call.options, "-E --setenv") }),
  "cross-env": (call) => {
    const given = withAssignments(fromOperand(call, 0))
    return argv(given.rest, { env: given.env })
  },
  watch: (call) => {
    const words = fromOperand(call, 0)
    return has(call.options, "-x --exec") || words.length === 0 ? argv(words) : [reread(words)]
  },
  entr: (call) =>
    has(call.options, "-s") ? fromOperand(call, 0).slice(0, 1).map(asScript) : argv(fromOperand(call, 0)),
  sg: (call) => [...flagWords(call, "-c"), ...operandWords(call).slice(1, 2)].map(asScript),
  script: (call) =>
    has(call.options, "-c --command") ? flagWords(call, "-c --command").map(asScript) : argv(fromOperand(call, 1)),
  "at batch": (call) => (has(call.options, "-l -r -d -c -f") ? [] : [orShell([], call)]),
  "npx bunx pnpx uvx": (call) => [...argv(fromOperand(call, 0)), ...flagWords(call, "-c --call").map(asScript)],
  "npm pnpm yarn": (call, knowledge) => {
    const tool = packageTool(call)
    const inWorkspace = /^workspaces?$/.test(call.args[0] ?? "") ? call.args.indexOf("exec") : -1
    if (inWorkspace > 0) return argv(call.words.slice(inWorkspace + 1))
    return tool.length > 0 ? tool : runner(/^(exec|dlx|x)$/)(call, knowledge)
  },
  "uv poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi": runner(/^run$/),
  "bundle rbenv pyenv asdf": runner(/^exec$/),
  direnv: runner(/^exec$/, 2),
  "aws-vault op doppler infisical chamber mise dotenvx devbox railway": dashed(/^(exec|run|x)$/),
  "microk8s k3s k0s minikube": ({ args, words }) =>
    /^(kubectl|helm|crictl)$/.test(args[0] ?? "")
      ? argv(words.filter(({ text }, at) => at !== 1 || text !== "--"))
      : [],
  ip: ({ args, words }) => (args[0] === "netns" && args[1] === "exec" ? argv(words.slice(3)) : []),
  nix: ({ args, words }) =>
    argv(words.slice(args.findIndex((arg) => /^(-c|--command)$/.test(arg)) + 1 || words.length)),
  "nix-shell": (call) => following(call, /^--(run|command)$/).map(asScript),
  nodemon: (call) => following(call, /^(-x|--exec)$/).map(asScript),
  watchexec: (call) => (afterDashes(call).length === 0 ? [] : [reread(afterDashes(call))]),
  "concurrently hyperfine": (call) =>
    operandWords(call).flatMap((word) =>
      word.text.includes(" ") ? { code: word, language: "keystrokes" as const } : []
    ),
  "rg sort": (call) =>
    flagWords(call, "--pre --hostname-bin --compress-program").flatMap((word) =>
      word.text === "" ? [] : argv([word])
    ),
  "ag man": (call) => flagWords(call, call.program === "man" ? "-P --pager -H --html" : "--pager").map(asScript),
  rsync: (call) => flagWords(call, "-e --rsh --rsync-path").map(asScript),
  hermes: (call) => {
    if (call.options.operands[0] === "shell") return [orShell([], call)]
    const words = call.options.operands[0] === "exec" ? fromOperand(call, 1) : []
    return words.length === 1 ? [asScript(together(words))] : argv(words)
  }
}
