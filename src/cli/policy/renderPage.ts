import { describeSource } from "../../domain/config/RuleSource.js"
import type { PathAnswer, PolicyPage, Source, Sourced } from "../../domain/policy/PolicyPage.js"
import { visible } from "../../domain/text/visible.js"
import type { Paint } from "../core/output.js"

type Line = readonly [label: string, answer: string, source?: Source | undefined]

const mostEntries = 8

/** One line for each place that the entries come from. */
const listed = (label: string, entries: ReadonlyArray<Sourced>): Array<Line> =>
  [...new Set(entries.map(({ source }) => `${source.layer} ${source.file}`))].map((place): Line => {
    const own = entries.filter(({ source }) => `${source.layer} ${source.file}` === place)
    const more = own.length > mostEntries ? ` and ${own.length - mostEntries} more` : ""
    return [
      label,
      own
        .slice(0, mostEntries)
        .map(({ value }) => value)
        .join(", ") + more,
      own[0]?.source
    ]
  })

const pathLine =
  (label: string) =>
  ({ path, at, kind, source }: PathAnswer): Line => {
    const note =
      kind === "project" ? ", but not its hooks, settings or secret files" : kind === "workspace" ? " (its own)" : ""
    return [label, `${path}${at === undefined ? "" : ` at ${at}`}${note}`, source]
  }

const hostLines: Readonly<Record<PolicyPage["files"]["host"], ReadonlyArray<Line>>> = {
  all: [["Files", "all that your account can read and write, every profile's secrets included"]],
  "read-only": [["Read", "this machine's files, but not credential stores or profiles"]],
  none: [["Files", "the sandbox's own, and of this machine only what is listed here"]]
}

const reach: Readonly<Record<PolicyPage["network"]["mode"], string>> = {
  off: "nothing",
  allowlist: "only the allowed hosts",
  public: "any public host, and the allowed ones",
  open: "whatever the machine can, with no proxy"
}

const waivers = {
  container: "no built-in rule, since nothing of the host is writable",
  off: "nothing: approvals are off",
  yolo: "nothing: YOLO is on"
} as const

const secretLines = ({ surface, secrets: { granted, placeholders, files } }: PolicyPage): Array<Line> => {
  if (surface === "guard") return [["Secrets", "whatever the agent's own environment holds"]]
  const lines = [
    ...listed("Secrets", granted),
    ...placeholders.map(
      ({ value, hosts, source }): Line => ["Secrets", `a placeholder for ${value}, sent to ${hosts.join(", ")}`, source]
    ),
    ...listed("Secret files", files)
  ]
  return lines.length > 0 ? lines : [["Secrets", "none in its environment"]]
}

const approvalLines = ({ approvals, surface }: PolicyPage): Array<Line> => {
  const { waived_by: waiver, unattended, checkpoints, rules } = approvals
  const first =
    surface === "run"
      ? " of a known agent, unless the sandbox and the checkpoint make them harmless"
      : approvals.mode === "smart" && surface !== "guard"
        ? "; a model answers first, if one is set"
        : ""
  return [
    [
      "Asks",
      waiver === null ? `before risky commands${first}` : waivers[waiver],
      waiver === "container" ? undefined : approvals.source
    ],
    ...listed(
      "Asks",
      rules.filter(({ verdict }) => verdict === "ask")
    ),
    ...(waiver === null ? listed("Never asks", approvals.allowlist) : []),
    ...(unattended === null
      ? []
      : [
          [
            "Unattended",
            `a question is ${unattended.value === "deny" ? "refused" : "approved"}`,
            unattended.source
          ] as const
        ]),
    ["Blocks", "the hard blocks, in every mode"],
    ...listed("Blocks", [...approvals.deny, ...rules.filter(({ verdict }) => verdict !== "ask")]),
    [
      "Undo",
      checkpoints.value ? "files are saved before a command destroys them" : "nothing is saved",
      checkpoints.source
    ]
  ]
}

export const renderPage = (page: PolicyPage, paint: Paint): string => {
  const { files, network } = page
  const lines: Array<Line> = [
    page.surface === "guard"
      ? ["Runs", "in the agent's own shell, on this machine"]
      : ["Runs", `on ${page.backend}`, page.backend_source],
    ...hostLines[files.host],
    ...files.read.map(pathLine("Read")),
    ...listed("Read", files.exposed),
    ...listed("Hidden", files.hidden),
    ...files.write.map(pathLine("Write")),
    ...files.agent_state.map((path): Line => ["Write", `${path} (the agent's own)`]),
    ["Network", `${network.mode}: ${reach[network.mode]}${network.asks ? "; another asks" : ""}`, network.source],
    ...listed("Allowed", network.allow),
    ...listed("Denied", network.deny),
    ...secretLines(page),
    ...approvalLines(page)
  ]
  const from = (source: Source): string => `${source.key}: ${describeSource({ ...source, pattern: "", remedy: "" })}`
  const rows = lines.flatMap(([label, answer, source], at) => [
    `${paint("bold", (label === lines[at - 1]?.[0] ? "" : label).padEnd(12))}  ${visible(answer)}`,
    ...(source === undefined ? [] : [paint("dim", `${" ".repeat(16)}${visible(from(source))}`)])
  ])
  return [`What a command of profile ${page.profile} can do, under ${page.surface}:`, "", ...rows].join("\n")
}
