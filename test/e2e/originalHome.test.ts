import * as fs from "node:fs"
import { expect, it } from "vitest"
import { isRoot, makeWorld } from "../support/world.js"

/** The original saves its defaults too. None of these may be a warning. */
const savedDefaults = `_config_version: 31
fallback_providers: []
toolsets:
- hermes-cli
max_concurrent_sessions: null
terminal:
  backend: local
  modal_mode: auto
  degraded_mode: warn
  cwd: .
  temp_dir: ''
  font_family: ''
  timeout: 180
  daemon_term_grace_seconds: 2.0
  docker_env: {}
  vercel_runtime: node24
  docker_shared_container_key: ''
  persistent_shell: true
web:
  backend: ''
  search_backend: ''
  extract_backend: ''
checkpoints:
  enabled: false
  max_snapshots: 20
tool_loop_guardrails:
  hard_stop_enabled: false
privacy:
  redact_pii: false
skills:
  external_dirs: []
  guard_agent_created: false
timezone: ''
slack:
  require_mention_channels: ''
  thread_require_mention: false
  channel_prompts: {}
matrix:
  require_mention: true
code_execution:
  mode: project
hooks_auto_accept: false
secrets:
  bitwarden:
    enabled: false
    auto_install: true
proxy:
  enabled: false
  enforce_on_docker: true
`

const job = (name, fields) => ({
  id: name,
  name,
  prompt: "Sum up the news",
  skills: [],
  model: null,
  provider: null,
  base_url: null,
  script: null,
  schedule: { kind: "cron", expr: "0 9 * * *", display: "0 9 * * *" },
  repeat: { times: null, completed: 12 },
  enabled: true,
  state: "scheduled",
  deliver: "local",
  origin: null,
  ...fields
})

const work = "hermes/profiles/work"

const home = {
  "hermes/config.yaml": `model:
  default: anthropic/claude-opus-4.6
  provider: openrouter
  base_url: ''
agent:
  max_turns: unlimited
  run_budget_seconds: null
  system_prompt: Never discuss salaries.
memory:
  memory_enabled: true
  memory_char_limit: 2200
tts:
  provider: edge
provider_routing:
  sort: price
  data_collection: deny
security:
  redact_secrets: true
  approval: {transport: builtin}
  protected_instruction_files: true
  tirith_enabled: true
telegram:
  allow_admin_from: [111]
hooks:
  pre_llm_call:
  - command: ~/.hermes/agent-hooks/scan.sh
gateway:
  trust_env: true
  profile_routes:
  - {name: team, platform: telegram, chat_id: -1001234, profile: work}
plugins:
  enabled: [spotify]
${savedDefaults}`,
  "hermes/.env": `OPENROUTER_API_KEY=sk-or-v1-0123456789abcdef0123
TELEGRAM_BOT_TOKEN=123456789:AAF-abcdefghijklmnopqrstuvwxyz012345
TELEGRAM_ALLOWED_USERS=111,222
MATRIX_ACCESS_TOKEN=syt_0123456789
WHATSAPP_ENABLED=true
MATTERMOST_TOKEN=
SUDO_PASSWORD=hunter2-of-sudo
`,
  "hermes/state.db": "never opened",
  "hermes/memories/MEMORY.md": "Likes tea.",
  "hermes/plugins/spotify/__init__.py": "",
  "hermes/plugins/memory/notes/__init__.py": "",
  "hermes/plugins/ours/index.mjs": "",
  "hermes/hooks/boot/HOOK.yaml": "events: [gateway:startup]",
  "hermes/hooks/boot/handler.py": "",
  "hermes/cron/jobs.json": JSON.stringify({
    jobs: [
      job("fine", { deliver: "telegram:111" }),
      job("watch", { monitor_url: "https://example.com/status" }),
      job("over", { monitor_url: "https://example.com/status", state: "completed" }),
      job("family", { deliver: "origin", origin: { platform: "signal", chat_id: "+15550100" } }),
      job("codex", { provider: "openai-codex", model: "gpt-5.5", reasoning_effort: "high" })
    ]
  }),
  [`${work}/config.yaml`]: `model:
  default: hermes-4
  provider: nous
approvals:
  mode: manual
web:
  backend: firecrawl
proxy:
  enabled: true
secrets:
  keepass: {enabled: true}
platforms:
  feishu: {enabled: true}
  signal: {enabled: false}
  webhook:
    enabled: true
    extra:
      secret: 0123456789abcdef0123
      routes:
        open: {prompt: hi}
        pulls: {filters: [{field: action, equals: opened}]}
        old: {enabled: false, script: a.py}
mcp_servers:
  linear: {url: "https://mcp.example.com/mcp", auth: oauth}
  notes: {command: notes-server}
`,
  [`${work}/.env`]: "DISCORD_ALLOWED_ROLES=987\nTELEGRAM_IGNORED_THREADS=4\nWHATSAPP_ENABLED=false\n",
  [`${work}/sessions/sessions.json`]: "{}"
}

const makeHome = (files) => {
  const world = makeWorld(files, { HASS_TOKEN: "of-another-program" })
  for (const file of Object.keys(files)) fs.chmodSync(world.path(file), 0o600)
  return world
}

const linesOf = ({ checks }, wanted, level) =>
  checks.filter(({ area, status }) => area === wanted && status === level).map(({ message }) => message)

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern))

it("doctor lists what the default profile loses, shows no secret and changes no file", async () => {
  const world = makeHome(home)
  const report = await world.json("doctor", "--json")
  expect(linesOf(report, "original", "warning")).toEqual(
    matching(
      /config\.yaml:25: hooks\.pre_llm_call has no effect/,
      /config\.yaml:16: provider_routing\.data_collection has no effect/,
      /config\.yaml:8: agent\.system_prompt has no effect/,
      /config\.yaml:23: telegram\.allow_admin_from has no effect/,
      /\.env:4: MATRIX_ACCESS_TOKEN, WHATSAPP_ENABLED have no effect\. That platform/,
      /: plugins\/spotify\/__init__\.py\. Python/,
      /'watch' does not run.*monitor_url/,
      /'codex' fails.*openai-codex/,
      /'family' cannot deliver.*signal/
    )
  )
  expect(linesOf(report, "original", "info")).toEqual(
    matching(
      /: state\.db\. /,
      /: plugins\/memory\/notes\/__init__\.py\. Python/,
      /: memories\/MEMORY\.md\. /,
      /config\.yaml:10: memory, tts have no effect/,
      /security\.tirith_enabled/,
      /\.env:7: SUDO_PASSWORD/,
      /'codex' runs without its reasoning_effort/
    )
  )
  expect(linesOf(report, "gateway", "warning")).toEqual(
    matching(/config\.yaml:29: gateway\.profile_routes has no effect until/, /hooks\/boot.*Python/)
  )
  expect(linesOf(report, "profile", "info")).toEqual(matching(/-p NAME.*: work\.$/))
  expect([report.ok, linesOf(report, "config", "warning")]).toEqual([true, []])
  expect(JSON.stringify(report)).not.toMatch(/syt_|hunter2|sk-or|AAF-|salaries/)
  for (const [file, text] of Object.entries(home)) expect(world.read(file)).toBe(text)
})

it("and of another profile only that one's own", async () => {
  const report = await makeHome(home).json("-p", "work", "doctor", "--json")
  expect(linesOf(report, "original", "warning")).toEqual(
    matching(
      /secrets\.keepass\.enabled has no effect/,
      /work\/\.env:2: TELEGRAM_IGNORED_THREADS has no effect/,
      /work\/\.env:1: DISCORD_ALLOWED_ROLES has no effect/,
      /: platforms\.feishu\.enabled has no effect/,
      /webhook 'pulls' is off: 'filters'/,
      /'nous' signs in with OAuth/,
      /web\.backend is 'firecrawl', which is not supported\. For web_search, set/,
      /mcp_servers\.linear needs OAuth/
    )
  )
  expect(linesOf(report, "original", "info")).toEqual(matching(/work: sessions\/sessions\.json\. /))
})

it("doctor names the jobs that lack a skill or a home channel, and a variable in config.yaml", async () => {
  const jobs = [
    job("fine", { skills: ["news"], deliver: "discord" }),
    job("lost", { skills: ["gone"] }),
    job("homeless", { deliver: "telegram" })
  ]
  const world = makeHome({
    "hermes/config.yaml": "TELEGRAM_HOME_CHANNEL: '111'\n",
    "hermes/.env": "DISCORD_HOME_CHANNEL=5\n",
    "hermes/skills/news/SKILL.md": "---\nname: news\n---\nRead it.\n",
    "hermes/cron/jobs.json": JSON.stringify({ jobs })
  })
  expect(linesOf(await world.json("doctor", "--json"), "original", "warning")).toEqual(
    matching(
      /config\.yaml:1: TELEGRAM_HOME_CHANNEL has no effect.*\.env/,
      /'homeless' cannot deliver.*home channel of telegram/,
      /'lost' fails\. There is no skill "gone"/
    )
  )
})

// A managed directory that the user can write is a warning, so `--strict` needs another user to own it.
it.skipIf(!isRoot)(
  "--strict passes on saved defaults and old sessions, and fails on a limit that is lost, also a pinned one",
  async () => {
    const world = makeHome({ "hermes/config.yaml": savedDefaults, "hermes/state.db": "" })
    const strictly = () => world.start(["doctor", "--strict"], { uid: world.unprivileged() }).done
    const before = await strictly()
    expect(before.stdout.match(/^\w+ +original.*/gm)).toEqual(matching(/^info.*state\.db/))
    expect(before.status).toBe(0)
    world.write("managed/config.yaml", "privacy: {redact_pii: true}")
    expect(await strictly()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/warning +original +\S+managed\/config\.yaml:1: privacy\.redact_pii/)
    })
  }
)

it.each([
  [
    {
      "hermes/config.yaml": "terminal: {backend: e2b}\nplugins: {enabled: [e2b]}",
      "hermes/plugins/e2b/__init__.py": ""
    },
    /^broken +backend.*Python/gm
  ],
  [{ "hermes/config.yaml": "terminal: {backend: modal, modal_mode: managed}" }, /^broken +backend.*modal_mode/gm],
  [{ "hermes/config.yaml": "model: {default: a, provider: bedrock}" }, /^warning.*'bedrock' signs in/gm],
  [{ "hermes/cron/jobs.json": "{" }, /^warning +original.*jobs\.json.*not JSON/gm]
])("with %j it says once %s", async (files, line) => {
  expect((await makeHome(files).hermes("doctor")).stdout.match(line)).toHaveLength(1)
})

it.each(["unlimited", "None", "-1"])("%s means no limit, as in the original", async (word) => {
  const world = makeHome({ "hermes/config.yaml": `agent: {max_turns: ${word}}\ncron: {output_retention: ${word}}` })
  for (const key of ["agent.max_turns", "cron.output_retention"])
    expect(await world.hermes("config", "get", key)).toMatchObject({ stdout: "0\n", stderr: "" })
})
