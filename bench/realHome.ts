/** A profile as Hermes Agent's set-up leaves it: about 200 keys, of which most are not ours, and 20 deny rules. */
import { mkdirSync, writeFileSync } from "node:fs"
import type { Environment } from "./setting.js"
import { freshEnvironment } from "./setting.js"

const own = `model:
  default: anthropic/claude-opus-4.6
  provider: openrouter
  base_url: ''
toolsets:
- hermes-cli
terminal:
  backend: local
  cwd: .
  timeout: 180
  docker_image: nikolaik/python-nodejs:python3.11-nodejs20
  docker_forward_env: []
  container_cpu: 1
  container_memory: 5120
  container_persistent: true
checkpoints:
  enabled: true
  max_snapshots: 50
security:
  redact_secrets: true
  website_blocklist:
    enabled: false
    domains: []
`

const sections: ReadonlyArray<string> = `compression display privacy tts stt voice human_delay memory delegation honcho
  logging dashboard curator kanban goals sessions lsp desktop`.split(/\s+/)

const keys: ReadonlyArray<string> =
  `enabled:true provider:auto model:'' threshold:0.5 max_items:20 language:en level:INFO
  interval_hours:24 extra:{} verbose:false`.split(/\s+/)

const tools: ReadonlyArray<string> = "terraform kubectl helm pulumi gcloud".split(" ")

const deny: ReadonlyArray<string> = tools.flatMap((tool) =>
  ["apply", "destroy", "delete", "rollback"].map((verb) => `    - "${tool} ${verb}*"\n`)
)

export const realHome = (scratch: string): Environment => {
  const environment = freshEnvironment(scratch)
  const profile = `${environment.HOME}/.hermes`
  const others = sections.map(
    (name) => `\n# About ${name}\n${name}:\n${keys.map((key) => `  ${key.replace(":", ": ")}\n`).join("")}`
  )
  mkdirSync(profile)
  writeFileSync(
    `${profile}/config.yaml`,
    `${own}approvals:\n  mode: manual\n  deny:\n${deny.join("")}${others.join("")}`
  )
  writeFileSync(`${profile}/.env`, "OPENROUTER_API_KEY=sk-not-a-real-key-0123456789\n")
  return environment
}
