import { providerHosts } from "../config/usualHosts.js"
import type { AgentKeys } from "./AgentRun.js"

const baseUrls: Readonly<Record<string, string>> = {
  OPENAI_API_KEY: "OPENAI_BASE_URL",
  ANTHROPIC_API_KEY: "ANTHROPIC_BASE_URL"
}

/** For an agent that works with any vendor's models. */
export const vendorKeys: ReadonlyArray<AgentKeys> = Array.from(providerHosts, ([name, hosts]) => {
  const baseUrl = baseUrls[name]
  return { names: [name], hosts, ...(baseUrl === undefined ? {} : { baseUrl }) }
})
