/** What the analysis cannot see into. */
import { isUnknown } from "../../text/marks.js"
import type { Rule } from "../Rule.js"

export const shell: ReadonlyArray<Rule> = [
  {
    id: "shell.unknown-command",
    key: "command cannot be known before it runs",
    reason: "What it runs is only known once it runs, so it cannot be judged.",
    safer: "Write the command out, and pass values to it as quoted arguments.",
    hazard: "unknown command",
    calls: [
      {
        programs: "git kubectl helm terraform tofu systemctl docker podman aws gcloud az hermes",
        test: ({ options }) => isUnknown(options.operands[0]?.charAt(0) ?? "")
      }
    ],
    match: [
      "$TOOL build",
      'eval "$(tool env)"',
      "cat steps | sh",
      "sh -c '((tool))'",
      "/bin/r? x",
      'sh -c "echo $(cat name)"',
      'git "$(cat verb)"'
    ],
    noMatch: [
      "tool=ls; $tool",
      '"$(npm bin)/eslint" .',
      "${PYTHON:-python3} a.py",
      `sh -c 'echo "$1"' _ "$(cat name)"`,
      "bash < setup.sh"
    ]
  },
  {
    id: "shell.too-many-words",
    key: "brace expansion past the limit",
    reason: "Its braces expand to over 10,000 words, and the rest were not judged.",
    safer: "Use seq, or a loop with a counter.",
    hazard: "too many words",
    match: ["echo {1..10001}", "echo {a..z}{a..z}{a..z}"],
    noMatch: ["echo {1..10000}"]
  }
]
