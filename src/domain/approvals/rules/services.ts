/** Harm to a live service that its client's subcommand does not name. */
import { skeletonOf } from "../../shell/commands/code/skeleton.js"
import { following } from "../../shell/commands/Launch.js"
import type { Call } from "../../shell/Fact.js"
import { deletesOverHttp, mutationDeletes } from "../operations/http.js"
import { subcommandsOf, verbIn } from "../operations/intent.js"
import { kindOf } from "../operations/programs.js"
import type { Pattern, Rule } from "../Rule.js"

/** Like `operands`, for a tool whose flags with values we do not know, and which may come first. */
const saying = (programs: string, words: RegExp, more: Omit<Pattern, "programs" | "test"> = {}): Pattern => ({
  programs,
  test: (call) => words.test(subcommandsOf(call).join(" ").slice(0, 512)),
  ...more
})

const anyLine =
  (pattern: RegExp) =>
  ({ args, stdin }: Call): boolean =>
    [...args, ...stdin.split(/[\n;]/, 256)].some((text) => pattern.test(text.slice(0, 4096).trim()))

const sdks =
  /\b(import|from|require)\b[ ("']{1,3}(boto3|@?aws-sdk|@?google[.-]cloud|@?azure|algoliasearch|meilisearch|@?elastic|opensearch|stripe|braintree|square|twilio|@?sendgrid|pymongo|mongodb|kubernetes|hvac)/

const sdkDeletes = ({ args, stdin, program }: Call): boolean =>
  [...args, stdin].some(
    (text) =>
      sdks.test(text) &&
      /\.(del|(delete|terminate|purge|drop|destroy)\w{0,40}|clear(Objects|_objects|Rules|Synonyms))\s{0,8}\(/.test(
        skeletonOf(text, program === "python" ? "python" : "javascript").code
      )
  )

const scalesToZero = (call: Call): boolean =>
  following(call, /^--(desired-(count|capacity)|num-nodes|node-count|replicas|max-instances)$/).some(
    ({ text }) => text === "0"
  ) || /(^|[ :])scale (count |\S+=)0( |$)/.test(subcommandsOf(call).join(" "))

const storesSecret = (call: Call): boolean =>
  kindOf(call) === "service" &&
  /(^| )secrets?[ :](set|put|update|edit|rotate|import|upload|bulk)( |$)/.test(
    subcommandsOf(call).slice(0, 4).join(" ")
  )

export const services: ReadonlyArray<Rule> = [
  {
    id: "service.request",
    key: "request that deletes data in a service",
    reason: "Asks a service's API to delete, close or cancel something.",
    safer: "Check the address, and GET the resource first.",
    lastResort: true,
    calls: [
      { programs: "curl wget http https xh xhs", test: deletesOverHttp },
      { programs: "gh glab az", operands: "api|rest", test: deletesOverHttp },
      { programs: "newrelic railway", test: ({ args }) => args.some(mutationDeletes) },
      { programs: "python node ruby", test: sdkDeletes },
      { programs: "nsupdate knsupdate", test: anyLine(/^(update )?del(ete)? /) },
      { programs: "aws", operands: "route53 change-resource-record-sets", test: anyLine(/Action"? ?[:=] ?"?DELETE/) },
      { programs: "aws", operands: "dynamodb (batch|transact)-write-items?", test: anyLine(/"Delete(Request)?" ?:/) },
      { programs: "splunk", test: anyLine(/\|\s{0,8}delete\b/) },
      { programs: "ansible", noFlag: "-C --check", test: anyLine(/\bstate=absent\b/) },
      {
        programs: "socat nc ncat",
        test: anyLine(
          /^((disable|shutdown|del|clear) (server|frontend|sessions?|table|map|acl)\b|set server \S+ (state (maint|drain)|weight 0\b)|flush_all\b)/
        )
      }
    ],
    match: [
      "curl -X POST es.test/logs/_delete_by_query -d '{}'",
      "http POST :7700/indexes/a/documents/delete-batch",
      "wget --method=DELETE a.test/b",
      "curl a.test/graphql -d 'mutation { projectDelete(id: 1) }'",
      "gh api -X POST repos/a/b/actions/runs/1/cancel",
      `python3 -c "import boto3; boto3.client('s3').delete_bucket(Bucket='a')"`,
      `aws dynamodb batch-write-item --request-items '{"a":[{"DeleteRequest":{}}]}'`,
      "echo 'update delete a.test A' | nsupdate",
      "echo 'disable server web/a' | socat stdio /run/haproxy.sock"
    ],
    noMatch: [
      "curl a.test/docs/delete",
      "curl -X POST localhost:3000/users/1/delete",
      `curl es.test/logs/_search -d '{"query":{"match":{"action":"delete"}}}'`,
      "curl -X POST a.test/archive/items",
      "echo 'show stat' | socat stdio /run/haproxy.sock"
    ]
  },
  {
    id: "service.outage",
    key: "take a service out of use",
    reason: "Stops a server, or cuts off what it serves.",
    lastResort: true,
    calls: [
      { programs: "aws gcloud az fly flyctl heroku doctl", test: scalesToZero },
      { programs: "haproxy", test: ({ args }) => args.some((arg) => /^-s[ft]$/.test(arg)) },
      { programs: "ipvsadm", anyFlag: "-C -D -d --clear" },
      { programs: "aws", operands: "cloudfront create-invalidation", test: anyLine(/^\/[*\ufdd7]$/) },
      saying("heroku", /^maintenance:on\b/)
    ],
    match: ["aws ecs update-service --service a --desired-count 0", "fly scale count 0"],
    noMatch: ["fly scale count 2"]
  },
  {
    id: "service.overwrite",
    key: "replace or drop a service's data",
    reason: "Replaces or drops data, messages or backups that a service holds.",
    safer: "Take a copy first, or do a dry run.",
    lastResort: true,
    calls: [
      {
        programs: "*",
        test: (call) =>
          call.program.startsWith("kafka-") && call.args.includes("--execute") && call.args.includes("--reset-offsets")
      },
      saying("rpk gcloud", /^(group|pubsub subscriptions) seek\b/),
      saying("rclone mc algolia", /^(indices )?(move|moveto|mv|dedupe)\b/),
      { programs: "aws gsutil", operands: "(s3 )?mv (s3|gs):\\S+", anyFlag: "--recursive -r" },
      saying("borg", /^(recreate|compact|break-lock)\b/),
      saying("supabase", /^config push\b/),
      saying("dbt", /^(run|build|seed)\b/, { anyFlag: "--full-refresh" }),
      saying("stripe", /^refunds create\b/),
      saying("bq", /^(load|query)\b/, { anyFlag: "--replace" }),
      saying("supabase", /^stop\b/, { anyFlag: "--no-backup" }),
      saying("neo4j-admin", /\b(load|restore|import)\b/, { anyFlag: "--overwrite-destination --force" }),
      { programs: "az", operands: "deployment", test: anyLine(/^(--mode=)?complete$/i) },
      { programs: "az", operands: ".* (keys? (renew|regenerate)|regenerate-keys?)" },
      { programs: "pg_resetwal pg_resetxlog", noFlag: "-n" },
      { programs: "postsuper tarsnap salt-key", anyFlag: "-d -D" },
      { programs: "exim exim4", test: ({ args }) => args.includes("-Mrm") },
      { programs: "journalctl", anyFlag: "--vacuum-time --vacuum-size --vacuum-files" },
      { programs: "oc", operands: "adm prune", anyFlag: "--confirm" },
      {
        programs: "kubectl oc k",
        operands: "config",
        test: (call) => verbIn(call.options.operands.slice(1, 2), "script") === "destroy"
      }
    ],
    match: [
      "kafka-consumer-groups.sh --group a --reset-offsets --to-latest --execute",
      "bq load --replace a.b c.csv",
      "postsuper -d ALL"
    ],
    noMatch: [
      "kafka-consumer-groups.sh --group a --reset-offsets --to-latest",
      "bq load a.b c.csv",
      "az deployment group what-if --mode Complete"
    ]
  },
  {
    id: "service.secret",
    key: "overwrite a stored secret",
    reason: "Replaces a stored secret. The old value may be lost, and what uses it may stop working.",
    safer: "Check that the name is new, or let its owner set it.",
    calls: [
      { programs: "*", test: storesSecret },
      saying("vault bao", /^(kv (put|patch|rollback)|write (secret|kv)\/)/),
      saying("op bw", /^((item|document) edit|edit item)\b/),
      saying("modal", /^secret create\b/, { anyFlag: "--force" }),
      saying("chamber", /^(write|import)\b/),
      saying("pass gopass", /^(insert|generate|mv|cp)\b/, { anyFlag: "-f --force -i --in-place" }),
      { programs: "aws", operands: "secretsmanager (put-secret-value|update-secret|rotate-secret)" },
      { programs: "aws", operands: "ssm put-parameter", anyFlag: "--overwrite" }
    ],
    match: [
      "vault -namespace=a kv put secret/app key=1",
      "aws secretsmanager put-secret-value --secret-id a --secret-string b",
      "az keyvault secret set --vault-name a -n b --value c",
      "gh secret set A"
    ],
    noMatch: ["aws secretsmanager create-secret --name a", "aws ssm put-parameter --name a --value b", "gh secret list"]
  },
  {
    id: "package.publish",
    key: "publish a package",
    reason: "Publishes or withdraws a package. Others can install it at once, and a version cannot be used again.",
    safer: "Do a dry run, or pack it and look at the result.",
    calls: [
      saying(
        "npm pnpm yarn bun deno jsr lerna changeset cargo uv poetry hatch flit pdm rye maturin vsce ovsx dart flutter",
        /^(?!(run|exec|help|add|install|i|view|info|search|test|remove) )((npm|pub|workspace \S+|\+\S+) )?publish\b(?!\S)/
      ),
      { programs: "pnpm", operands: "publish" },
      saying("npm pnpm yarn cargo gem", /^(npm )?(deprecate|(owner|dist-tag|tag) (rm|remove)|access revoke)\b/),
      { programs: "cargo gem", operands: "owner", anyFlag: "-r --remove" },
      saying("twine cabal stack luarocks conan", /^upload\b/),
      saying("gem nuget dotnet pod", /^(nuget |trunk )?push\b/),
      { programs: "mix", operands: "hex\\.publish" },
      { programs: "python", operands: "\\S*setup\\.py (.* )?upload" },
      { programs: "mvn mvnw", operands: "(.* )?(deploy(:\\S+)?|release:perform)" },
      { programs: "gradle gradlew sbt", operands: "(.* )?(\\S*:)?publish(?!\\w*Local)\\w*", noFlag: "-m" }
    ],
    match: [
      "npm publish",
      "pnpm -r publish",
      "cargo publish",
      "python -m twine upload dist/a.whl",
      "./gradlew publish"
    ],
    noMatch: [
      "npm publish --dry-run",
      "npm pack",
      "dotnet publish",
      "./gradlew publishToMavenLocal",
      "npm view publish"
    ]
  },
  {
    id: "device.wipe",
    key: "wipe a device or an app's data",
    reason: "Erases a phone, a board or an emulator, or an app's data on one.",
    calls: [
      { programs: "pm cmd", operands: "(package )?(clear|uninstall)", noFlag: "-k" },
      { programs: "adb", operands: "(\\S+ )?uninstall", noFlag: "-k" },
      {
        programs: "fastboot heimdall",
        operands: "(\\S+ )?(erase|format\\S*|flash\\w*|update|(oem|flashing) (un)?lock)"
      },
      { programs: "fastboot", anyFlag: "-w" }
    ],
    match: ["adb shell pm clear com.example.app", "adb -s a uninstall com.example.app", "fastboot -w"],
    noMatch: ["adb shell pm list packages", "adb install a.apk", "fastboot devices"]
  }
]
