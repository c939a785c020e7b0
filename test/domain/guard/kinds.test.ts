import { expect, it } from "vitest"
import { guardedAgents } from "../../../src/domain/guard/kinds.js"
import { agentSettings } from "../../../src/domain/host/agentFiles.js"

it.each(Object.entries(guardedAgents))("the files that hold %s's hook and MCP server are protected", (_, row) => {
  expect(agentSettings).toEqual(expect.arrayContaining([row.userFile({}).replace("~/", ""), row.server.file]))
})
