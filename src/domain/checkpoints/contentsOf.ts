import type { Contents, Entry } from "./Checkpoint.js"
import type { Found } from "./Survey.js"

/** All that a survey found, once each, as a checkpoint takes it. There is none if nothing would be lost. */
export const contentsOf = (all: ReadonlyArray<Found>, largestFile: number): Contents | undefined => {
  const isLarge = ({ kind, size }: Entry): boolean => kind === "file" && size > largestFile
  const lost = all.flatMap((found) => found.lost.map(({ entry }) => entry))
  const byPath = new Map([...all.flatMap(({ parents }) => parents ?? []), ...lost].map((entry) => [entry.path, entry]))
  const entries = [...byPath.values()]
  const staged = [...new Map(all.flatMap((found) => found.staged ?? []).map((each) => [each.path, each])).values()]
  const heads = all.flatMap(({ head }) => head ?? []).slice(-1)
  return lost.length + staged.length + heads.length === 0
    ? undefined
    : {
        entries: entries.filter((entry) => !isLarge(entry)),
        staged,
        heads,
        skipped: entries.filter(isLarge).map(({ path }) => path)
      }
}
