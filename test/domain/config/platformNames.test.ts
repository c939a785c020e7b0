import { expect, it } from "vitest"
import { secret } from "../../../src/domain/config/kinds.js"
import { classify } from "../../../src/domain/config/secrets/classify.js"
import { platformSettings } from "../../../src/domain/config/sections/platforms.js"

it("no command can be granted a platform's secret", () => {
  const variables = Object.values(platformSettings).flatMap(({ kind, variable }) => (kind === secret ? [variable] : []))
  expect(variables).toContain("TELEGRAM_BOT_TOKEN")
  expect(variables.filter((name) => classify(name, "") !== "infrastructure")).toEqual([])
})
