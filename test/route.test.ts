import { expect, it } from "vitest"
import { root } from "../src/cli/commands.js"
import { inputOf, route } from "../src/cli/route.js"

it.each([
  [
    "exec --json --backend=ssh -p a ls -l --yolo",
    { json: true, yolo: false, backend: "ssh", command: ["ls", "-l", "--yolo"] }
  ],
  ["exec --cwd a --cwd b -- --json", { json: false, cwd: "b", command: ["--json"] }],
  ["-p a config set k -v", { key: "k", value: "-v" }],
  ["guard --set a=b claude --sandbox x --sandbox=y", { sandbox: ["x", "y"], timeout: undefined }],
  ["guard status", { agent: undefined, json: false }]
])("`hermes %s` gives its command %j", (line, input) => {
  expect(inputOf(route(root, line.split(" ")).right)).toMatchObject(input)
})
