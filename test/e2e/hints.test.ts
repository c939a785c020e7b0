import { expect, it } from "vitest"
import { makeWorld } from "../support/world.js"

it.each([
  [["gateway", "status"], "gateway run"],
  [["auth", "list"], "auth add"],
  [["auth", "remove", "openrouter", "1"], "auth list"],
  [["skills", "list"], "skills install"],
  [["pairing", "revoke", "telegram", "1"], "pairing list"],
  [["cron", "list"], "cron create"],
  [["cron", "status"], "cron tick"],
  [["serve", "--port", "0"], "config set API_SERVER_KEY"],
  [["config", "set", "approvals.deny", "[]"], "config add"],
  [["exec", "--", "touch a"], "config remove approvals.deny"]
])("the hint of %j acts on the same profile", async (args, command) => {
  const world = makeWorld({ "hermes/profiles/work/config.yaml": "approvals: {deny: [touch a]}\n" })
  const { stdout, stderr } = await world.hermes("-p", "work", ...args)
  expect(stdout + stderr).toContain(`hermes -p work ${command}`)
})
