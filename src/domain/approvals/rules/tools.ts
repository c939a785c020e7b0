/** Tools that no other rule knows. Most name what they do in a subcommand or a flag. */
import type { Call } from "../../shell/Fact.js"
import { intentOf, mirrorsDeletions, packageScriptOf, verbIn } from "../operations/intent.js"
import type { Rule } from "../Rule.js"

const deletes = (call: Call): boolean => ![undefined, "disrupt"].includes(intentOf(call)) && !mirrorsDeletions(call)

const scriptDestroys = (call: Call): boolean => verbIn([packageScriptOf(call) ?? ""], "script") === "destroy"

export const tools: ReadonlyArray<Rule> = [
  {
    id: "tool.destructive-verb",
    key: "subcommand that deletes or resets",
    reason: "Its subcommand or a flag says that it deletes or resets something.",
    safer: "See whether the tool has a dry run.",
    lastResort: true,
    calls: [
      { programs: "*", test: deletes },
      { programs: "npm pnpm yarn bun", test: scriptDestroys },
      { programs: "ldapdelete" }
    ],
    match: [
      "storagectl volume delete data",
      "make destroy",
      "./ops.sh --yes=1 db:wipe",
      "glab variable delete A",
      "nats stream rm A",
      "kafka-consumer-groups --delete --group a",
      "velero uninstall",
      "splunk clean eventdata",
      "dmsetup remove a",
      "govc vm.destroy a",
      "tool --force deleteIndex a",
      "npm run db:reset"
    ],
    noMatch: [
      "storagectl help delete",
      "storagectl volume delete data --dry-run",
      "zfs destroy -nv a/b",
      "mkdir purge",
      "tool test -k delete",
      "tool cache purge",
      "python tests/runtests.py delete",
      "./runtests.py admin delete_regress",
      "nats pub orders.delete a",
      "gh pr merge 1 --delete-branch",
      "rustup target remove a",
      "npm run clean",
      "python -m edit remove a",
      "tr --delete a"
    ]
  },
  {
    id: "tool.disruptive-verb",
    key: "subcommand that stops or disables a service",
    reason: "Its subcommand says that it stops, disables or rolls back something in a live service.",
    safer: "Check the account, and look at the resource first.",
    lastResort: true,
    calls: [{ programs: "*", test: (call) => intentOf(call) === "disrupt" }],
    match: [
      "gh workflow disable ci.yml",
      "stripe subscriptions cancel a",
      "wrangler rollback",
      "queuectl consumer pause a"
    ],
    noMatch: [
      "velero restore describe a",
      "restic restore latest --target out",
      "tool stop",
      "gh workflow enable ci.yml"
    ]
  },
  {
    id: "tool.mirror",
    key: "mirror that deletes at its destination",
    reason: "Deletes everything at the destination that the source lacks.",
    safer: "Leave out the flag that deletes, or do a dry run first.",
    lastResort: true,
    calls: [
      { programs: "*", test: mirrorsDeletions },
      { programs: "deck", operands: "(gateway )?sync" },
      { programs: "dnscontrol", operands: "push" },
      { programs: "octodns-sync", anyFlag: "--doit" },
      {
        programs: "lftp",
        test: ({ args }) => args.some((arg) => /\bmirror\b.* (--delete|-e\b)/.test(arg.slice(0, 1024)))
      }
    ],
    match: [
      "mc mirror --remove a b/c",
      "azcopy sync a b --delete-destination=true",
      "deck gateway sync kong.yaml",
      "dnscontrol push"
    ],
    noMatch: [
      "mc mirror a b/c",
      "azcopy sync a b --delete-destination false",
      "s3cmd sync -n --delete-removed a s3://b"
    ]
  }
]
