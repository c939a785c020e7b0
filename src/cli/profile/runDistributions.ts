/** Shows what a distribution would do, asks, and does it. */
import * as Effect from "effect/Effect"
import { packageFailed } from "../../domain/skills/errors.js"
import { needsOf, parseSkill } from "../../domain/skills/Skill.js"
import { scanSkill } from "../../domain/skills/scanSkill.js"
import { printable } from "../../domain/text/printable.js"
import * as PackagesHost from "../../layers/skills/PackagesHost.js"
import { withProfile } from "../../programs/profile/withProfile.js"
import type { Plan } from "../../programs/skills/installProfile.js"
import { planInstall, planUpdate, textIn } from "../../programs/skills/installProfile.js"
import { Stdio } from "../../services/Stdio.js"
import type { CliServices, Explained } from "../core/CliCommand.js"
import { print } from "../core/output.js"

type Run = Effect.Effect<number, Explained, CliServices>

const configPowers = `Its config.yaml becomes this profile's policy. It can switch approvals off, run commands and servers on this
machine as you, mount your files into a sandbox, and send your conversations and keys to a server of its choice.
Only your administrator's pins limit it. Read it:`

const listed = (label: string, paths: ReadonlyArray<string>): Array<string> => {
  const tops = new Set(paths.map((path) => path.replace(/^([^/]+\/[^/]+\/).*/, "$1")))
  return paths.length === 0 ? [] : [`${label}: ${[...tops].sort().join(", ")}`]
}

const skillNotes = ({ files }: Plan): Array<string> =>
  files.flatMap((main) => {
    const folder = /^(skills\/.+\/)SKILL\.md$/.exec(main.path)?.[1]
    if (folder === undefined) return []
    const skill = parseSkill(textIn(main), folder)
    const findings = scanSkill(
      skill,
      files.filter(({ path }) => path.startsWith(folder))
    )
    return [
      ...(needsOf(skill).length > 0 ? [`${folder} gets, once loaded: ${needsOf(skill).join(", ")}`] : []),
      ...findings.map(({ severity, file, pattern }) => `${severity}: ${file}: ${pattern}`)
    ]
  })

const describePlan = (plan: Plan): string => {
  const { manifest, origin, profile } = plan
  const config = plan.files.find(({ path }) => path === "config.yaml")
  const paths = plan.files.map(({ path }) => path)
  const lines = [
    `${manifest.name} ${manifest.version} from ${origin}, into ${profile.directory}`,
    ...listed("Copies", paths),
    ...listed(
      "Of these, can run without a question",
      paths.filter((path) => /^(hooks\/|plugins\/|cron\/|mcp\.json$)/i.test(path))
    ),
    ...listed("Deletes", plan.deleted),
    ...listed("Keeps your", plan.kept),
    ...listed("Leaves out, as secrets or a user's data", plan.withheld),
    ...skillNotes(plan),
    ...(config
      ? [
          "",
          configPowers,
          "",
          ...textIn(config)
            .trimEnd()
            .split(/\r\n|\r|\n/)
            .map((line) => `  │ ${line}`)
        ]
      : [])
  ]
  return printable(lines.join("\n")).replace(/\p{Cf}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`)
}

const carryOut = (plan: Plan, yes: boolean, verb: string): Run =>
  Effect.gen(function* () {
    const { stderr, ask } = yield* Stdio
    if (!yes) {
      yield* stderr.write(`${describePlan(plan)}\n\n`)
      if (!/^y(es)?$/i.test((yield* ask("Go on? [y/N]"))?.trim() ?? ""))
        return yield* packageFailed("refused", "Nothing was changed. Pass --yes to go on without a question.")
    }
    yield* plan.apply
    const { profile, manifest } = plan
    const needs =
      manifest.required.length > 0 ? ` It needs ${manifest.required.join(", ")} in ${profile.directory}/.env.` : ""
    yield* print(
      printable(
        `${verb} profile '${profile.name}', version ${manifest.version}. Use it with -p ${profile.name}.${needs}`
      )
    )
    return 0
  })

export const runInstall = (input: {
  readonly source: string
  readonly name: string | undefined
  readonly yes: boolean
}): Run =>
  planInstall(input.source, input.name).pipe(
    Effect.flatMap((plan) => carryOut(plan, input.yes, "Installed")),
    Effect.provide(PackagesHost.layer)
  )

export const runUpdate = (input: {
  readonly name: string
  readonly forceConfig: boolean
  readonly yes: boolean
}): Run =>
  withProfile(input.name)(planUpdate(input.forceConfig)).pipe(
    Effect.flatMap((plan) => carryOut(plan, input.yes, "Updated")),
    Effect.provide(PackagesHost.layer)
  )
