/** Tools that no other rule knows. Most name what they do in a subcommand. */
import { isFamiliar } from "../../shell/commands/familiar.js"
import { has } from "../../shell/commands/options.js"
import type { Call } from "../../shell/Fact.js"
import type { Rule } from "../Rule.js"

const destructive =
  /^(?!test)(\w+:){0,3}([a-z]+-|force_)?(delete|destroy|drop|purge|wipe|erase|terminate|teardown|nuke|obliterate|truncate|decommission|reset)([:_-]\w+)?$/

const looksOnly =
  /^(help|make:\w+|\w+:(make|generate|create)|test|run|search|list|ls|show|get|describe|explain|docs?|new|generate|g|add|create|install|cache|config|logs?)$/

const namesHarm = ({ program, options, args }: Call): boolean => {
  if (isFamiliar(program) || has(options, "-m")) return false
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
