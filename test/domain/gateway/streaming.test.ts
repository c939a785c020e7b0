import { expect, it } from "vitest"
import { resolveFrom } from "../../support/resolution.js"

it.each([
  ["streaming: false", false],
  ["streaming: maybe", true],
  ["streaming: {enabled: false, transport: edit, buffer_threshold: 40}", false]
])("%s stops no command", (config, isEnabled) => {
  const { settings, problems } = resolveFrom({ config }).resolution
  expect([settings["streaming.enabled"], problems]).toEqual([isEnabled, []])
})
