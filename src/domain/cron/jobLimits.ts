/** The file of jobs stays small enough to be read at every firing, and no one chat can fill it. */
import * as Either from "effect/Either"
import type { Origin } from "../gateway/Platform.js"
import type { Fields } from "./Job.js"
import { readJobs } from "./Job.js"
import { isOfChat } from "./targets.js"

const mostJobs = 500
const mostOfAChat = 25
const mostCompleted = 100

/** The oldest completed jobs make way. On the left, why there is no room. */
export const withNewJob = (
  entries: ReadonlyArray<unknown>,
  added: Fields,
  chat: Origin | undefined,
  zone: string
): Either.Either<Array<unknown>, string> => {
  const jobs = readJobs(entries, zone)
  const open = jobs.filter(({ state }) => state !== "completed")
  if (open.length >= mostJobs) return Either.left(`A profile has at most ${mostJobs} jobs. Remove one first.`)
  if (chat !== undefined && open.filter((job) => isOfChat(job, chat)).length >= mostOfAChat)
    return Either.left(`A chat has at most ${mostOfAChat} jobs. Remove one first.`)
  const dropped = jobs
    .filter(
      ({ state, fault, fields }) =>
        state === "completed" && !fault && !fields.fire_claim && !fields.run_request && !fields.cut_unreported
    )
    .sort((one, other) => (other.lastRunAt ?? 0) - (one.lastRunAt ?? 0))
    .slice(mostCompleted)
    .map(({ index }) => index)
  return Either.right([...entries.filter((_, index) => !dropped.includes(index)), added])
}
