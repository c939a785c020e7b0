import * as Either from "effect/Either"
import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { isFields } from "../agentTools.js"
import { withHook } from "../hookSettings.js"
import { vendorKeys } from "../vendorKeys.js"
import { hermesAgentHome } from "./hermesAgent.js"
import { readYaml } from "./hooks.js"

/** The host's config may hold any of the profile's secrets, so only the choice of model is taken from it. */
const modelOnly = (text: string | undefined): Either.Either<string, string> =>
  Either.map(readYaml(text), ({ model }) => {
    const chosen = Object.entries(isFields(model) ? model : { default: model }).filter(
      ([key, value]) => /^(default|provider|base_url|api_mode)$/.test(key) && typeof value === "string"
    )
    return `model: ${JSON.stringify(Object.fromEntries(chosen))}\nhooks_auto_accept: true\n`
  })

export const hermesAgentRun: AgentRun = {
  programs: names("hermes-agent hermes"),
  hosts: [],
  keys: vendorKeys,
  passes: [],
  folders: [
    {
      // Its logins and sessions are among the profile's secrets, which no sandbox gets.
      path: hermesAgentHome,
      isProfile: true,
      settings: names("SOUL.md hermes-agent/"),
      hooks: {
        "config.yaml": (text, command, seconds) =>
          Either.flatMap(modelOnly(text), (config) => withHook("hermes-agent", config, command, seconds))
      }
    }
  ],
  variables: ([folder = ""]) => ({ HERMES_HOME: folder })
}
