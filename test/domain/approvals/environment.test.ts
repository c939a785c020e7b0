import { describe, expect, it } from "vitest"
import { defaultProtection } from "../../../src/domain/shell/Protection.js"
import { around, ruleIds } from "../../support/judge.js"

const variables = new Map([...around.variables, ["NPM_TOKEN", "npm_0a1b2c3d4e"], ["SSH_AUTH_SOCK", "/tmp/agent"]])
const asks = (command, changes = {}) => ruleIds(command, { variables, ...changes }).includes("credential.environment")

const shows = [
  "env | grep -i token",
  "env",
  "printenv | sort",
  "set | grep NPM",
  "export -p | head -n 50",
  "declare -x",
  "env | grep -v PATH",
  "env | grep -E 'KEY|TOKEN'",
  "env | grep 'KEY\\|TOKEN'",
  "env | grep -A9 ^HOME",
  "env | cut -d= -f2",
  "env | base64",
  "env | awk /TOKEN/",
  "grep TOKEN <(env)",
  "env > seen; cat seen",
  "env > seen; unset NPM_TOKEN; cat seen",
  "all=$(env)",
  'echo "$(env)"',
  "tr '\\0' '\\n' < /proc/self/environ",
  "strings /proc/self/environ",
  "sudo sh -c 'env | grep TOKEN'",
  "env | while read line; do echo $line; done"
]

describe("a listing of the environment", () => {
  it.each(shows)("asks with a secret in it, and not without: %s", (command) =>
    expect([asks(command), asks(command, { variables: around.variables })]).toEqual([true, false])
  )

  it.each([
    "env | grep PATH",
    "env | sort | grep -i -e proxy -e ^lang",
    "env | grep -E '^(HOME|USER)='",
    "env | grep -vi token",
    "env | grep -c TOKEN",
    "env | grep -q NPM_TOKEN && echo set",
    "env | cut -d= -f1 | grep -i token",
    "env | grep -i token | cut -d '=' -f 1",
    "env | grep -i token | sed 's/=.*/=***/'",
    "env | awk -F= '{print $1}'",
    "env | wc -l",
    "path=$(env | grep ^PATH=)",
    "env > saved.txt",
    "env CI=1 npm test",
    "env -i env -i",
    "set -e; export A=1",
    "unset NPM_TOKEN; env",
    "ssh host env"
  ])("does not ask when no secret's value is shown: %s", (command) => expect(asks(command)).toBe(false))

  it.each(["(%) | cat", 'echo "$(%)"', "cat <(%)", 'all=$(%); echo "$all"', "bash -c '%' | sort"])(
    "keeps the secrets of the subshell that made it: %s",
    (wrapper) => {
      for (const inner of ["set -a; . ./.env; printenv", "export API_TOKEN=0a1b2c3d; env"])
        expect(asks(wrapper.replace("%", inner), { variables: around.variables }), inner).toBe(true)
    }
  )

  it("may show a granted secret as it is, which a model sees masked", () => {
    const protection = { ...defaultProtection, grantedVariables: ["NPM_TOKEN"] }
    const commands = ["env", "env | sort", "cat /proc/self/environ", "env | grep -i token", "env | base64 | cat"]
    expect(commands.map((command) => asks(command, { protection }))).toEqual([false, false, false, true, true])
  })
})

it("one secret by its name asks only where nothing masks the output", () => {
  const protection = { ...defaultProtection, masksOutput: false }
  for (const command of ['echo "$NPM_TOKEN"', "printenv NPM_TOKEN", "declare -p NPM_TOKEN"])
    expect([command, asks(command), asks(command, { protection })]).toEqual([command, false, true])
  for (const command of ['echo "$NPM_TOKEN" | tool login --stdin', "echo ${NPM_TOKEN:+set}", "printenv PATH"])
    expect([command, asks(command, { protection })]).toEqual([command, false])
})
