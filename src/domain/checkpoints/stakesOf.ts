/** From the survey of a line's targets to the stake of each finding. */
import type { Analysis, Finding } from "../approvals/analyse.js"
import type { Stake, Stakes } from "../approvals/decide.js"
import type { Target } from "../shell/targets/Target.js"
import type { Found } from "./Survey.js"
import type { Scales } from "./weigh.js"
import { weigh, whyUnsaved } from "./weigh.js"

/** Those of the findings, and then the rest of the line's. */
export const targetsIn = ({ findings, otherTargets = [] }: Analysis): Array<Target> => [
  ...findings.flatMap(({ targets = [] }) => targets),
  ...otherTargets
]

/** Whether a survey could tell anything about it. */
export const hasKnownTarget = ({ targets = [] }: Finding): boolean => targets.some(({ kind }) => kind !== "unknown")

/** The stakes once it is clear that nothing was saved. A finding that asks anyway keeps its words. */
export const unsaved = (stakes: Stakes, reason: string): Stakes =>
  new Map(
    Array.from(stakes, ([finding, { words }]): [Finding, Stake] => [
      finding,
      { isSpared: false, words: [words, `No checkpoint could be saved. ${reason}`].join(" ").trim() }
    ])
  )

/** `found` has a result for each of `targetsIn`. */
export const stakesOf = (analysis: Analysis, found: ReadonlyArray<Found>, scales: Scales): Stakes => {
  const targets = targetsIn(analysis)
  const results = new Map(targets.map((target, at) => [target, found[at] ?? { lost: [], gap: "" }]))
  const foundFor = (some: ReadonlyArray<Target>): Array<Found> => some.flatMap((target) => results.get(target) ?? [])
  // The line's other deletions ask nothing by themselves, but an undo must bring them back too.
  const deletions = (analysis.otherTargets ?? []).filter((target) => !("harm" in target) || target.harm !== "overwrite")
  const rest = whyUnsaved(foundFor(deletions), scales)
  return new Map(
    analysis.findings.flatMap((finding): Array<[Finding, Stake]> => {
      if (finding.targets === undefined) return []
      const stake = weigh(foundFor(finding.targets), scales)
      const words = rest || "The same line deletes files that are not known yet."
      return [[finding, stake.isSpared && rest !== undefined ? { isSpared: false, words } : stake]]
    })
  )
}
