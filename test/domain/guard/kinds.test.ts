import { expect, it } from "vitest"
import { agents } from "../../../src/domain/guard/Agent.js"
import { installedAgents } from "../../../src/domain/guard/installedAgents.js"
import { guardedAgents } from "../../../src/domain/guard/kinds.js"
import { readCall } from "../../../src/domain/guard/readCall.js"
import { agentRuns } from "../../../src/domain/guard/runs.js"
import { sampleCall } from "../../../src/domain/guard/sampleCall.js"
import { isAgentSetting } from "../../../src/domain/host/agentFileKind.js"
import { homeSecrets } from "../../../src/domain/host/secretFiles.js"

// Hermes Agent's files are those of a profile.
it.each(agents.filter((agent) => agent !== "hermes-agent"))(
  "%s's hook, MCP server and login are protected",
  (agent) => {
    const { userFile, server } = guardedAgents[agent]
    expect([userFile({}), server.file].filter((path) => !isAgentSetting(path))).toEqual([])
    const logins = agentRuns[agent].folders.flatMap(({ path, logins = [], copies = [] }) =>
      [...logins, ...copies.filter((name) => /auth|secret/.test(name))].map((name) => `${path({})}/${name}/`)
    )
    expect(logins.filter((path) => !homeSecrets.some((place) => path.startsWith(`~/${place}/`)))).toEqual([])
  }
)

it.each([
  [["/h/.hermes", "/bin/hermes", "bin/pi"], []],
  [
    ["/bin/amp", "/h/.cursor", "/q", "/h/.hermes/hermes-agent"],
    ["cursor", "amp", "qwen", "hermes-agent"]
  ]
])("with %j, these agents are installed: %j", (paths, expected) => {
  const machine = { cwd: "/", home: "/h", isMac: false, environment: { PATH: "bin:/bin", QWEN_HOME: "/q" } }
  expect(installedAgents(machine, { exists: (path) => paths.includes(path) })).toEqual(expected)
})

it.each(agents)("the sample that tests %s's hook is read as a command", (agent) =>
  expect(readCall(agent, JSON.parse(sampleCall(agent, "ls"))).right.actions).toMatchObject([
    { kind: "shell", command: "ls" }
  ])
)
