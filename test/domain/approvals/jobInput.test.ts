/** Nothing here runs: text is only classified. */
import { expect, it } from "vitest"
import { decide } from "../../../src/domain/approvals/decide.js"
import { nothingTyped, planInput } from "../../../src/domain/approvals/jobInput.js"
import { resolveFrom } from "../../support/resolution.js"

const { approvals } = resolveFrom({}).policy
const around = approvals.surroundings(undefined, { hasInput: false, gatewayPids: [] })
const sessionApprovals = { yolo: false, grants: new Set(), fallbackMode: undefined }

/** The verdict on each write. One that asks counts as approved. */
const verdicts = (job, writes) => {
  let typed = nothingTyped
  return writes
    .map((data) => {
      const plan = planInput(job, typed, data, around, approvals.deny)
      if (plan._tag === "Left") return "refused"
      const { subject } = plan.right
      const decision = subject?.weigh(around, (analysis) => decide(analysis, approvals, sessionApprovals))
      for (const { start, end } of decision?.concerns ?? []) expect(subject.command.slice(start, end)).not.toBe("")
      if (decision?.verdict !== "block") typed = plan.right.typed
      return decision?.verdict ?? "data"
    })
    .join(" ")
}

it.each([
  ["bash", ["ls -l\n", "rm -rf /\n", "rm -r build\n", "rm -r dist\n"], "allow block ask ask"],
  ["bash", ["rm -", "rf ", "/", "\n"], "data data data block"],
  ["bash", ["cd /\n", "rm -rf *\n"], "allow block"],
  ["cd / && sh", ["rm -rf *\n"], "block"],
  ["bash", ["D=/tmp/build\n", 'rm -rf "$D"/*\n'], "allow ask"],
  ["bash", ['f() { rm -rf "$1"; }\n', "f /\n"], "ask block"],
  ["bash", ["bash\n", "exit\n", "rm -rf /\n"], "allow allow block"],
  [
    "bash",
    ["rm -rf \\\n", "echo '\n", "cat <<END\n", "true &&\n", "for a in b; do\n"],
    "refused refused refused refused refused"
  ],
  ["bash", ["cat <<END\nrm -rf /\nEND\n", "# note\n", "\n", "sleep 1 &\n"], "allow allow data allow"],
  [
    "bash",
    ["echo \x15reboot\n", "!re\n", "^a^b\n", "reb\t\n", "[ ! -f x ] && echo 'hi!there' $!\n"],
    "ask ask ask ask allow"
  ],
  ["bash", ["rm -rf /", "\x03", "\n"], "data data data"],
  ["bash", [`echo "'" !re "'"\n`, "echo \\\\!re\n", "\t\n", `echo \\!re "a\\!b" "it's"\n`], "ask ask ask allow"],
  ["bash", ["cat <<END\nit's\nEND\necho 'a' !re 'b'\n", "echo 'a\nb' !re 'c'\n"], "ask ask"],
  ["zsh", ["echo # ; reboot\n", "ls # a note\n", "echo '# a; b' $# ; ls\n", `bind '"x":"y"'\n`], "ask allow allow ask"],
  ["bash", ["alias x=rm # exit\n", "x -rf /\n"], "allow block"],
  ["bash", ["cd / && docker exec web ls\n", "rm -rf *\n"], "allow block"],
  ["bash", ["bash\n", 'exit "$?"\n', "cd /\n", "rm -rf *\n"], "allow allow allow block"],
  [
    "bash",
    ["alias x=rm\n", ...[9000, 9000, 20_000].map((length) => `echo "${"a".repeat(length)}"\n`), "x -rf /\n"],
    "allow allow allow allow block"
  ],
  ...[
    ...["script -q /dev/null", "tmux", "screen", "newgrp staff", "bash </dev/tty", "bash <&0", "tr a a | sh"],
    ...["docker run --rm -it -v a:/a debian", "docker attach web"]
  ].map((job) => [job, ["rm -rf /\n"], "block"]),
  ["docker run -it --rm python:3 python", ["print('a'\n"], "data"],
  ["bash install.sh", ["it's me\n"], "data"],
  ["ssh build-host", ["reboot\n"], "block"],
  ["docker exec -it web bash", ["rm -rf /\n"], "block"],
  ["sudo -i", ["rm -rf /\n"], "block"],
  ["poetry shell", ["rm -rf /\n"], "block"],
  ["hermes shell", ["rm -rf /\n"], "block"],
  ["python3", ["print(1)\n", "import os; os.system('rm -rf /')\n"], "data block"],
  ["sqlite3 app.db", ["select 1;\n", "drop\n", "table a;\n", "drop table b;\n"], "data data ask ask"],
  ["xargs rm -rf", ["/\n"], "block"],
  ["cat", ["rm -rf /\n", "'"], "data data"],
  ["npm init", ["y\n", "\x1b[B\r"], "data data"],
  ["cat", ["a\0"], "refused"]
])("%s, given %j: %s", (job, writes, expected) => {
  expect(verdicts(job, writes)).toBe(expected)
})
