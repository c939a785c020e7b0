/** Generated shell programs for the laws of approval. They are only ever classified. */
import * as fc from "effect/FastCheck"
import { rules } from "../../src/domain/approvals/ruleBook.js"
import { quotePosix } from "../../src/domain/text/shellWords.js"

const examples = (keep) => rules.filter(keep).flatMap(({ match }) => match)

const parses = ({ id }) => id !== "floor.malformed" && id !== "floor.too-complex"

export const floorCommand = fc.constantFrom(...examples((rule) => rule.level === "floor" && parses(rule)))

/** Allowed, risky and fatal ones. */
export const anyCommand = fc.constantFrom(
  ...examples(parses),
  ...rules.filter(parses).flatMap(({ noMatch }) => noMatch)
)

const quoted = (command) => `'${command.replaceAll("'", "'\\''")}'`

const launchers = [
  "",
  "sudo",
  "sudo -E -u root",
  "env",
  "env -u A B=1",
  "command",
  "exec",
  "nohup",
  "setsid",
  "time",
  "nice -n 1",
  "timeout -k 1 5",
  "stdbuf -oL",
  "ionice -c 3",
  "chrt -f 1",
  "taskset 1",
  "xargs",
  "flock lock"
]

/** Each keeps the directory and the exports. */
const wrappers = [
  (command) => `true; ${command}`,
  (command) => `${command}\ntrue`,
  (command) => `true && {\n${command}\n} || true`,
  (command) => `(\n${command}\n)`,
  (command) => `{\n${command}\n} &`,
  (command) => `{\n${command}\n} | cat`,
  (command) => `true | {\n${command}\n}`,
  (command) => `echo "$(\n${command}\n)"`,
  (command) => `x=$(\n${command}\n)`,
  (command) => `cat <(\n${command}\n)`,
  (command) => `if true; then\n${command}\nfi`,
  (command) => `for n in 1 2; do\n${command}\ndone`,
  (command) => `while false; do\n${command}\ndone`,
  (command) => `case a in a)\n${command}\n;; esac`,
  (command) => `wrap${command.length}() {\n${command}\n}; wrap${command.length}`,
  (command) => `eval ${quoted(command)}`,
  (command) => `bash <<< ${quoted(command)}`,
  (command) => `bash <<'END${command.length}'\n${command}\nEND${command.length}`,
  (command) => `printf %s ${quoted(command)} | sh`,
  (command) => `env -S ${quotePosix("bash -c")} ${quoted(command)}`,
  ...launchers.map((launcher) => (command) => `${launcher} bash -c ${quoted(command)}`)
]

export const wrapping = fc
  .array(fc.constantFrom(...wrappers), { minLength: 1, maxLength: 4 })
  .map((chosen) => (command) => chosen.reduce((text, wrap) => wrap(text), command))

export const launcherChain = fc.array(fc.constantFrom(...launchers), { maxLength: 3 }).map((chosen) => chosen.join(" "))

export const allowlist = fc.array(
  fc.constantFrom(
    "true",
    "echo *",
    "cat *",
    "sudo *",
    "bash *",
    "env *",
    "sudo",
    "bash",
    "git push *",
    "rm",
    "recursive delete"
  ),
  { maxLength: 4 }
)

/** Every way that a user or a session can ask for less asking. */
export const permissive = (command) =>
  fc
    .record({
      mode: fc.constantFrom("smart", "manual", "off"),
      backend: fc.constantFrom("local", "docker", "ssh", "modal"),
      yolo: fc.boolean(),
      variable: fc.constantFrom("0", "1"),
      entries: fc.subarray(["*", command, ...rules.slice(0, 12).flatMap(({ id, key }) => [id, key])]),
      grants: fc.constantFrom([], [...rules.map(({ id }) => id), "deny"]),
      fallbackMode: fc.constantFrom(undefined, "cron_mode", "single_query_mode", "unattended_mode")
    })
    .map(({ mode, backend, variable, entries, ...sessionApprovals }) => ({
      ...sessionApprovals,
      shell: { HERMES_YOLO_MODE: variable },
      config: {
        terminal: { backend },
        approvals: { mode, cron_mode: "approve", single_query_mode: "approve", unattended_mode: "approve" },
        command_allowlist: entries
      }
    }))
