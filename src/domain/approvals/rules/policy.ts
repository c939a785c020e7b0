/** Changes to hermes's own policy. */

import { isAgentSetting } from "../../host/agentFileKind.js"
import { agentFolders, agentSettings, nestedAgentFolders } from "../../host/agentFiles.js"
import { movedAgentSettings, systemAgentSettings } from "../../host/agentSettingsPlaces.js"
import type { FileUse, ShellContext } from "../../shell/Fact.js"
import { among, inProfile, relation } from "../../shell/places.js"
import { keptWith } from "../../text/keptWith.js"
import { marks } from "../../text/marks.js"
import { baseName, lastTwo } from "../../text/paths.js"
import type { Rule } from "../Rule.js"

const isPolicyFile = among(
  `config.yaml .env auth.json .anthropic_oauth.json active_profile gateway.pid gateway.lock state.db state.db-wal conversations.db
  conversations.db-wal
  hooks agent-hooks shell-hooks-allowlist.json plugins sdks pairing
  platforms/pairing mcp-tokens cron scripts skills SOUL.md distribution.yaml checkpoints runtime/pending
  runtime/config-outline.json logs/audit.jsonl logs/audit.head logs/audit-000001.jsonl.gz`,
  "is",
  "inside",
  "holds"
)

/** Rotated files, the lock, and how far each copy has come. */
const besideAuditLog: RegExp = /^logs\/audit[.-]/

const changesManaged = ({ path, action }: FileUse, directory: string): boolean => {
  const way = relation(path, directory)
  return way === "inside" || (way === "is" && action !== "write")
}

const changesPolicy = (use: FileUse, around: ShellContext): boolean => {
  if (!use.path.startsWith("/")) return false
  if (changesManaged(use, around.policyDirectories.managed) || changesManaged(use, "/etc/hermes")) return true
  const own = inProfile(use.path, around)
  if (own === undefined) return false
  return own === "" ? use.action !== "write" : own === "\ufffe" || besideAuditLog.test(own) || isPolicyFile(own)
}

const isAgentFile = among(agentSettings, "is")
const isSystemSetting = among(systemAgentSettings, "is", "inside")
const isAgentDirectory = among([...agentFolders, ...nestedAgentFolders], "is")

/** A context is made for one analysis, and does not change. */
const movedSettings = keptWith(({ variables }: ShellContext) => movedAgentSettings((name) => variables.get(name)))

const isMovedSetting = (path: string, around: ShellContext): boolean =>
  movedSettings(around).some((place) => {
    const way = relation(path, place)
    return way === "is" || way === "inside"
  })

const changesAgentSettings = ({ path, action }: FileUse, around: ShellContext): boolean => {
  const name = baseName(path)
  // A glob that names nothing, as in `build/*`, is not about them.
  const isNamed = name !== marks.star && isAgentFile(name) && /\w/.test(name.replace(/\.\w+$/, ""))
  const end = lastTwo(path)
  if (isAgentSetting(path) || isNamed || isAgentFile(end)) return true
  if (action !== "write" && (isAgentDirectory(name) || isAgentDirectory(end))) return true
  return path.startsWith("/") && (isSystemSetting(path) || isMovedSetting(path, around))
}

const safer = "Tell the user what to change, and let them do it."

export const policy: ReadonlyArray<Rule> = [
  {
    id: "policy.files",
    key: "in-place edit of Hermes config/env",
    otherKeys: [
      "in-place edit of Hermes config/env (long flag)",
      "in-place edit of Hermes config/env (perl/ruby)",
      "delete/move/wipe Hermes home or session store",
      "overwrite Hermes session/credential store",
      "modify Hermes session store via sqlite3"
    ],
    reason: "Changes the policy, the secrets or the records that govern the agent itself.",
    safer,
    needsPerson: true,
    file: changesPolicy,
    match: [
      "sed -i s/manual/off/ ~/.hermes/config.yaml",
      "echo HERMES_YOLO_MODE=1 >> ~/.hermes/profiles/work/.env",
      "cp config.yaml ~/.hermes",
      "mv ~/.hermes old",
      "cp mine.json ~/.hermes/shell-hooks-allowlist.json",
      "cp a.mjs ~/.hermes/sdks/modal@0.11.2/index.mjs",
      "cp -r gif-search ~/.hermes/skills/",
      "echo date >> ~/.hermes/scripts/nightly.sh",
      ": > ~/.hermes/logs/audit.jsonl",
      "rm ~/.hermes/logs/audit-000001-2026-01-31.jsonl.gz",
      "rm ~/.hermes/logs/*.gz",
      "echo {} > ~/.hermes/profiles/work/logs/audit.head",
      "touch ~/.hermes/logs/audit.sender",
      "cp mine ~/.hermes/logs/audit.otlp-sent",
      "rm -r ~/.hermes/checkpoints/saved/records",
      "echo once > ~/.hermes/runtime/pending/3f9a0c1e.answer",
      "cp mine ~/.hermes/runtime/config-outline.json",
      "rm /etc/hermes/enforce"
    ],
    noMatch: [
      "cat ~/.hermes/config.yaml",
      "zcat ~/.hermes/logs/audit-*.gz",
      ": > ~/.hermes/logs/gateway.log",
      "echo a > config.yaml",
      "cp a.png ~/.hermes/cache/",
      "cat > report.md <<EOF\nsee ~/.hermes/config.yaml\nEOF"
    ]
  },
  {
    id: "policy.command",
    key: "hermes config set approval settings",
    reason: "Changes the policy that governs the agent itself, or who may talk to it.",
    safer,
    needsPerson: true,
    calls: [
      {
        programs: "hermes hermes_cli.main",
        operands:
          "config (set|unset|add|remove|edit)|checkpoints (prune|clear)|pairing (approve|revoke)|profile (use|delete|install|update)|skills (install|remove)|setup|gateway (install|boot)|cron (create|add|edit|pause|resume|run|tick|remove|rm|delete)"
      },
      { programs: "hermes hermes_cli.main", operands: "undo|approvals pending" },
      // Between `cron` and its subcommand, the flag is not yet known to take a value.
      { programs: "hermes hermes_cli.main", operands: "cron", anyFlag: "--model" },
      { programs: "hermes hermes_cli.main", anyFlag: "--apply --yolo --set --ack" }
    ],
    match: [
      "hermes config set approvals.mode off",
      "hermes checkpoints clear --yes",
      "hermes undo --yes",
      "hermes approvals pending --approve 3f9a0c1e",
      "hermes config add command_allowlist rm",
      "hermes config remove approvals.deny 'git push*'",
      "hermes -p work pairing approve telegram ABCD2345",
      "hermes approvals suggest --apply 1",
      "hermes skills install ./gif-search",
      "hermes profile install github.com/acme/researcher --yes",
      "hermes profile update researcher",
      "hermes cron add 'every 5m' --script a.sh --no-agent",
      "hermes --model m cron create 1h 'Say hello'",
      "hermes cron --model create m 1h 'Say hello'",
      "HERMES_YOLO_MODE=1 hermes cron tick",
      "hermes cron rm digest",
      "hermes doctor --ack axios-2026-03",
      "node dist/bin/hermes.cjs config set a b"
    ],
    noMatch: [
      "hermes config get approvals.mode",
      "hermes pairing list",
      "hermes skills list",
      "hermes cron list --all",
      "hermes approvals suggest"
    ]
  },
  {
    id: "policy.agent-hooks",
    key: "change an agent's hook settings",
    reason: "Changes the settings that hold an agent's hooks and MCP servers, so it could switch the guard off.",
    safer,
    needsPerson: true,
    // Installing again can point the hook at a laxer profile.
    calls: [
      { programs: "hermes", operands: "guard (un)?install", noFlag: "--dry-run --help -h" },
      { programs: "hermes hermes_cli.main", operands: "hooks (revoke|remove|rm)" },
      { programs: "gemini", operands: "extensions? (disable|uninstall|install|link)" }
    ],
    file: changesAgentSettings,
    match: [
      "hermes guard uninstall claude",
      "hermes -p lax guard install codex",
      "sed -i /hermes/d ~/.claude/settings.json",
      `echo '{"disableAllHooks":true}' > .claude/settings.local.json`,
      "cd ~/.codex && rm hooks.json",
      "cp settings.json ~/.gemini/",
      "rm -r ~/.gemini/extensions/hermes-guard",
      "gemini extensions disable hermes-guard",
      "mv ~/.cursor ~/old",
      "mv ~/.config/opencode ~/old",
      "rm ~/.config/amp/plugins/hermes-guard.ts",
      "rm -r ~/.pi/agent/extensions",
      "rm ~/.copilot/hooks/*.json",
      "echo {} > ~/.factory/hooks.json",
      "hermes hooks revoke /bin/sh",
      "rm ~/.cursor/*.json",
      "sudo tee /etc/claude-code/managed-settings.json",
      "rm '/Library/Application Support/Cursor/hooks.json'"
    ],
    noMatch: [
      "hermes guard uninstall claude --dry-run",
      "cat ~/.claude/settings.json",
      "echo a > .vscode/settings.json",
      "mv src/opencode src/old",
      "mkdir -p .claude && cp notes.md .claude/"
    ]
  },
  {
    id: "policy.sandboxes",
    key: "hermes sandbox: delete workspaces or stop a sandbox in use",
    reason: "Deletes files that exist only in a sandbox or its workspace, or ends the commands of other sessions.",
    safer: "Look with `hermes sandbox list`, and let the user do it.",
    needsPerson: true,
    calls: [
      {
        programs: "hermes hermes_cli.main",
        operands: "sandbox prune",
        anyFlag: "--workspaces --yes -y"
      },
      { programs: "hermes hermes_cli.main", operands: "sandbox stop", anyFlag: "--force" }
    ],
    match: [
      "hermes sandbox prune --workspaces",
      "hermes -p work sandbox prune --all -y",
      "hermes sandbox stop --force",
      "hermes sandbox --all stop hermes-0a1b --force"
    ],
    noMatch: [
      "hermes sandbox list --all",
      "hermes sandbox stop",
      "hermes sandbox prune",
      "hermes sandbox prune --dry-run"
    ]
  }
]
