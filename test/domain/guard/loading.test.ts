import { createHash } from "node:crypto"
import { describe, expect, it } from "vitest"
import { extensionManifest } from "../../../src/domain/guard/gemini/gemini.js"
import { hooksIn, withHook } from "../../../src/domain/guard/hookSettings.js"
import { obstacles } from "../../../src/domain/guard/obstacles.js"
import { systemHookFile, userHookFile } from "../../../src/domain/guard/settingsFiles.js"

const command = "hermes guard"
const asText = (content) => (typeof content === "object" ? JSON.stringify(content) : content)

/** The obstacles for an agent that is started in /w/app, as `effect: message` lines. */
const found = (agent, given, { isSystem = false, environment = {}, isRootOnly = true } = {}) => {
  const machine = { cwd: "/w/app", home: "/h", isMac: false, environment }
  const file = (isSystem ? systemHookFile : userHookFile)(agent, machine)
  const files = Object.fromEntries(Object.entries(given).map(([path, content]) => [path, asText(content)]))
  files[file] = withHook(agent, files[file], command).right
  const disk = {
    text: (path) => files[path],
    exists: (path) => path in files,
    list: (folder) =>
      Object.keys(files).flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : [])),
    realPath: (path) => path,
    isRootOnly: () => isRootOnly,
    sha256: (text) => createHash("sha256").update(text).digest("hex")
  }
  const [hook] = hooksIn(agent, files[file]).right
  return obstacles[agent]({ machine, disk, isSystem, file, hook })
    .map(({ effect, message }) => `${effect}: ${message}`)
    .join("\n")
}

const check = (agent) => (_, files, expected, options) => expect(found(agent, files, options)).toMatch(expected)
const runs = /^$/
const system = { isSystem: true }

describe("Claude Code", () => {
  const [managed, remote] = ["/etc/claude-code/managed-settings.json", "/h/.claude/remote-settings.json"]
  const [managedOnly, disabled] = [{ allowManagedHooksOnly: true }, { disableAllHooks: true }]

  it.each([
    ["no other setting", {}, runs],
    ["managed hooks only", { [managed]: managedOnly }, /^off: allowManagedHooksOnly/],
    ["managed hooks only, for a system hook", { [managed]: managedOnly }, runs, system],
    ["a drop-in", { "/etc/claude-code/managed-settings.d/a.json": managedOnly }, /^off.*a\.json/],
    ["an outranked lock", { [managed]: managedOnly, [remote]: { model: "a" } }, runs],
    ["a server's lock", { [remote]: managedOnly }, /^off.*remote-settings/],
    ["a higher source", { [remote]: { model: "a" } }, /^off.*highest managed source/, system],
    ["an empty higher source", { [remote]: {} }, runs, system],
    ["merged sources", { [remote]: { model: "a", managedSourcesBehavior: "merge" } }, runs, system],
    ["a policy helper", { [managed]: { policyHelper: {} } }, /^partial/, system],
    ["plugins only", { [managed]: { strictPluginOnlyCustomization: ["hooks"] } }, /^off/],
    ["a project's switch", { "/w/app/.claude/settings.json": disabled }, /^off.*\/w\/app/],
    ["a repository's switch", { "/w/.git": "", "/w/.claude/settings.local.json": disabled }, /^off/],
    ["a user's switch, for a system hook", { "/h/.claude/settings.json": disabled }, runs, system],
    ["a managed switch", { [managed]: disabled }, /^off/, system],
    [
      "an overruled switch",
      { "/h/.claude/settings.json": disabled, "/w/app/.claude/settings.json": { disableAllHooks: false } },
      runs
    ]
  ])("with %s", check("claude"))
})

describe("Codex", () => {
  const [config, requirements] = ["/h/.codex/config.toml", "/etc/codex/requirements.toml"]
  const state = '[hooks.state."/h/.codex/hooks.json:pre_tool_use:0:0"]\n'
  /** As Codex 0.177.3 reports it for this hook. */
  const trusted = `${state}trusted_hash = "sha256:7a3580396c19cac8f0502155807b77505685a858259b91fd3b7b22e755ce47a8"\n`
  const [featureOff, project] = ["[features]\nhooks = false\n", "/w/app/.codex/config.toml"]

  it.each([
    ["no trust", {}, /^waiting: You have not/],
    ["trust", { [config]: trusted }, runs],
    ["trust in an older hook", { [config]: `${state}trusted_hash = "sha256:0"` }, /^waiting: It has changed/],
    ["a disabled hook", { [config]: `${trusted}enabled = false` }, /^off/],
    [
      "managed hooks only",
      { [config]: trusted, [requirements]: "allow_managed_hooks_only = true" },
      /^off: allow_managed/
    ],
    ["managed hooks only, for a system hook", { [requirements]: "allow_managed_hooks_only = true" }, runs, system],
    ["the feature off", { [config]: featureOff }, /^off: features\.hooks/, system],
    ["the feature pinned on", { [config]: featureOff, [requirements]: "[features]\nhooks = true" }, runs, system],
    ["an untrusted project's switch", { [project]: featureOff }, runs, system],
    [
      "a trusted project's",
      { [project]: featureOff, [config]: '[projects."/w/app"]\ntrust_level = "trusted"' },
      /^off/,
      system
    ]
  ])("with %s", check("codex"))
})

describe("Gemini CLI", () => {
  const [user, admin, project] = [
    "/h/.gemini/settings.json",
    "/etc/gemini-cli/settings.json",
    "/w/app/.gemini/settings.json"
  ]
  const trust = (rules) => ({ "/h/.gemini/trustedFolders.json": rules })
  const trusted = trust({ "/w": "TRUST_FOLDER" })
  const extension = {
    "/h/.gemini/extensions/hermes-guard/gemini-extension.json": extensionManifest,
    "/h/.gemini/extensions/hermes-guard/hooks/hooks.json": withHook("gemini", undefined, command).right
  }
  const overrides = (...rules) => ({
    ...extension,
    "/h/.gemini/extensions/extension-enablement.json": { "hermes-guard": { overrides: rules } }
  })
  const [named, enabled] = [
    { hooksConfig: { disabled: ["hermes-guard"] } },
    (value) => ({ hooksConfig: { enabled: value } })
  ]

  it.each([
    ["the extension, in an untrusted folder", extension, runs],
    ["no extension there", {}, /^off.*untrusted folder, such as \/w\/app/],
    ["no extension, in a trusted folder", trusted, /^partial/],
    ["a trusted parent", trust({ "/w/other": "TRUST_PARENT" }), /^partial/],
    ["a nearer distrust", trust({ "/w": "TRUST_FOLDER", "/w/app": "DO_NOT_TRUST" }), /^off/],
    ["folder trust off", { [user]: { security: { folderTrust: { enabled: false } } } }, runs],
    ["a disabled extension", overrides("!/w/*"), /^off.*extensions enable/],
    ["an extension that is enabled here", overrides("!/w/*", "/w/app/"), runs],
    ["a system hook, in an untrusted folder", {}, /^waiting.*Each user/, system],
    ["system settings that others can write", trusted, /^off.*only root/, { ...system, isRootOnly: false }],
    ["a project's list", { ...extension, ...trusted, [project]: named }, /^off: hooksConfig\.disabled in \/w\/app/],
    ["an untrusted project's list", { ...extension, [project]: named }, runs],
    [
      "a user's list, whatever the system says",
      { ...trusted, [user]: named, [admin]: { hooksConfig: { enabled: true, disabled: [] } } },
      /^off/,
      system
    ],
    ["a user's switch", { ...extension, [user]: enabled(false) }, /^off: hooksConfig\.enabled/],
    ["an overruled switch", { ...extension, [user]: enabled(false), [admin]: enabled(true) }, runs]
  ])("with %s", check("gemini"))
})

describe("the other agents", () => {
  const all = { disableAllHooks: true }
  const [approvals, config] = ["/h/.hermes/shell-hooks-allowlist.json", "/h/.hermes/config.yaml"]
  const approved = { approvals: [{ event: "pre_tool_call", command: "/bin/sh -c 'hermes guard'" }] }
  const pi = (...extensions) => ({ "/h/.pi/agent/settings.json": { extensions } })
  const managedOnly = { "/etc/factory/settings.json": { allowManagedHooksOnly: true } }

  it.each([
    ...["copilot", "opencode", "pi", "kimi", "amp", "qwen", "droid"].map((agent) => [agent, {}, runs]),
    ["copilot", { "/w/app/.github/copilot/settings.json": all }, /^off: disableAllHooks in .w/],
    ["copilot", { "/h/.copilot/settings.json": all }, runs, system],
    ["copilot", {}, /^off: Someone other than root/, { ...system, isRootOnly: false }],
    ["opencode", {}, /^off: OPENCODE_PURE/, { environment: { OPENCODE_PURE: "true" } }],
    ["pi", pi("-extensions/hermes-guard.js"), /^off: extensions in/],
    ["pi", pi("!*.js"), /^off: extensions in/],
    ["pi", pi("!*.js", "+extensions/hermes-guard.js", "-other.js"), runs],
    ["kimi", { "/h/.kimi-code/config.toml": '[[hooks]]\nevent="Stop"\ncommand="a"\nname="b"\n' }, /^off: Hook 1/],
    ["qwen", { "/w/app/.qwen/settings.json": all }, /^off: disableAllHooks/],
    ["qwen", { "/w/app/.qwen/settings.json": all, "/etc/qwen-code/settings.json": { disableAllHooks: false } }, runs],
    ["droid", { "/w/app/.factory/hooks.json": { hooksDisabled: true } }, /^off: hooksDisabled/],
    ["droid", managedOnly, /^off: allowManagedHooksOnly/],
    ["hermes-agent", {}, /^waiting/],
    ["hermes-agent", { [approvals]: approved }, runs],
    ["hermes-agent", { [config]: "hooks_auto_accept: yes\n" }, runs],
    ["hermes-agent", { "/etc/hermes/config.yaml": "hooks: {pre_tool_call: []}" }, /^off.*replaces your list/]
  ])("%s with %j: %s", (agent, files, expected, options) => check(agent)("", files, expected, options))
})
