/** Programs that run a command on another machine or in a container. */
import type { Word } from "../Fact.js"
import type { Launch, Launcher, Payload } from "./Launch.js"
import {
  afterDashes,
  asScript,
  flagWords,
  following,
  fromOperand,
  orShell,
  reread,
  together,
  wordAt
} from "./Launch.js"
import { has, lastValue, valuesOf } from "./options.js"

const onHost = (payload: Payload): Launch => ({ ...payload, elsewhere: "host" })

const inContainer = (words: ReadonlyArray<Word>): Array<Launch> =>
  words.length === 0 ? [] : [{ argv: words, elsewhere: "container" }]

const ssh: Launcher = (call) => {
  const configured = flagWords(call, "-o").flatMap((word): Array<Launch> => {
    const [, place, code = ""] = /^(proxy|local|remote)command[= ](.*)$/is.exec(word.text) ?? []
    const payload = asScript(wordAt(code, word))
    return place === undefined ? [] : [place.toLowerCase() === "remote" ? onHost(payload) : payload]
  })
  if (call.options.operands.length === 0 || has(call.options, "-N -G -O -W -s")) return configured
  const words = fromOperand(call, 1)
  return [...configured, onHost(words.length === 0 ? orShell([], call) : reread(words))]
}

const docker: Launcher = (call) => {
  const { options } = call
  const verb = /^(container|compose)$/.test(options.operands[0] ?? "") ? 1 : 0
  if (!/^(run|exec|create)$/.test(options.operands[verb] ?? "")) return []
  const given = fromOperand(call, verb + 2)
  const entry = flagWords(call, "--entrypoint").filter(({ text }) => text !== "")
  const words = [...entry.slice(-1), ...given.slice(given[0]?.text === "--" ? 1 : 0)]
  const more = { cwd: lastValue(options, "-w --workdir"), env: valuesOf(options, "-e --env") }
  return inContainer(words).map((launch) => ({ ...launch, ...more }))
}

const kubectl: Launcher = (call) => {
  if (!/^(exec|run|debug|rsh)$/.test(call.options.operands[0] ?? "")) return []
  return inContainer(call.args.includes("--") ? afterDashes(call) : fromOperand(call, 2))
}

/** `tool … ssh … --command TEXT`, or `-- WORDS`. */
const cloudShell: Launcher = (call) => {
  if (!call.args.some((arg) => /^(ssh|execute-command)$/.test(arg))) return []
  const rest = afterDashes(call).filter(({ text }, at) => at > 0 || !text.startsWith("-"))
  return [...following(call, /^(-c|-C|--command)$/), ...(rest.length > 0 ? [together(rest)] : [])].map((code) =>
    onHost(asScript(code))
  )
}

const ansible: Launcher = (call) =>
  /^([\w.]+\.)?(reboot|shutdown)$/.test(lastValue(call.options, "-m --module-name") ?? "")
    ? [onHost({ argv: [wordAt("reboot", call)] })]
    : /^(ansible\.builtin\.)?(shell|command|raw)$/.test(lastValue(call.options, "-m --module-name") ?? "command") &&
        !has(call.options, "-C --check")
      ? flagWords(call, "-a --args").map((code) => onHost(asScript(code)))
      : []

export const remoteLaunchers: Readonly<Record<string, Launcher>> = {
  "ssh autossh mosh": ssh,
  "docker podman nerdctl docker-compose podman-compose": docker,
  "kubectl oc k": kubectl,
  "gcloud vagrant fly flyctl aws minikube": cloudShell,
  ansible,
  salt: ({ args, words }) => (args.includes("cmd.run") ? words.slice(-1).map((code) => onHost(asScript(code))) : []),
  tsh: (call) =>
    call.args[0] === "ssh" && call.options.operands.length > 2 ? [onHost(reread(fromOperand(call, 2)))] : [],
  "lxc incus multipass distrobox limactl": (call) =>
    /^(exec|enter|shell)$/.test(call.args[0] ?? "")
      ? inContainer(call.args.includes("--") ? afterDashes(call) : fromOperand(call, 2))
      : [],
  "apptainer singularity": (call) => (call.args[0] === "exec" ? inContainer(fromOperand(call, 2)) : []),
  heroku: (call) =>
    call.args[0] === "run" ? inContainer(call.args.includes("--") ? afterDashes(call) : fromOperand(call, 1)) : [],
  "pdsh pssh parallel-ssh clush": ({ words }) => words.slice(-1).map((code) => onHost(asScript(code))),
  adb: ({ args, words }) =>
    args.includes("shell") ? [onHost(asScript(together(words.slice(args.indexOf("shell") + 1))))] : []
}
