/** Tools that no other rule knows. Most name what they do in a subcommand. */
import { names } from "../commands/options.js"
import type { Call } from "../Fact.js"
import type { Rule } from "../Rule.js"

/** Their operands are text, files or tests, or other rules know their verbs. */
const understood = `echo printf grep egrep fgrep rg ag ack fd find locate man info tldr apropos whatis which whereis type command
  help cat less head tail ls tree cd pushd mkdir touch cp mv ln rm stat file wc sed awk jq yq sort diff tar zip unzip code open
  vi vim nano test [ tput stty export unset set alias read logger say git gh glab jj hg svn kubectl oc k helm terraform tofu
  terragrunt aws gcloud az docker podman nerdctl systemctl journalctl npm pnpm yarn bun pip uv poetry conda cargo go gem
  bundle composer brew apt apt-get dnf yum pytest jest vitest mocha rspec playwright cypress curl wget psql mysql sqlite3
  redis-cli ssh sudo env xargs time timeout nohup watch bash sh hermes history`

const isUnderstood = new Set(names(understood))

const destructive =
  /^(\w+[:_-])?(delete|destroy|drop|purge|wipe|erase|terminate|teardown|nuke|obliterate|truncate|decommission|reset)([:_-]\w+)?$/

const looksOnly =
  /^(help|test|run|search|list|ls|show|get|describe|explain|docs?|new|generate|g|add|create|install|cache|config|logs?)$/

const namesHarm = ({ program, options, args }: Call): boolean => {
  if (isUnderstood.has(program)) return false
  // A word after a flag may be that flag's value.
  const words = options.operands
    .slice(0, 6)
    .filter((_, at) => !/^-[^=]*$/.test(args[(options.places[at] ?? 0) - 1] ?? ""))
  const verb = words.slice(0, 4).findIndex((word) => destructive.test(word))
  return verb >= 0 && !words.slice(0, verb).some((word) => looksOnly.test(word))
}

export const tools: ReadonlyArray<Rule> = [
  {
    id: "tool.destructive-verb",
    key: "subcommand that deletes or resets",
    reason: "Its subcommand says that it deletes or resets something.",
    safer: "See whether the tool has a dry run.",
    lastResort: true,
    calls: [{ programs: "*", test: namesHarm }],
    match: ["storagectl volume delete data", "make destroy", "./ops.sh --yes=1 db:wipe"],
    noMatch: [
      "storagectl help delete",
      "storagectl volume delete data --dry-run",
      "mkdir purge",
      "tool test -k delete",
      "tool cache purge"
    ]
  }
]
