/** Notes which files hold uncommitted work as a session starts. A later look could not tell that from the session's own. */
import { readdirSync } from "node:fs"
import type { Surroundings } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { SessionStart } from "../../domain/checkpoints/Survey.js"
import { attempt } from "../os/attempt.js"
import { exists, isRebuildableAt } from "./disk.js"
import { Git } from "./Git.js"
import { raw, toText } from "./names.js"
import { projectAt } from "./survey.js"

/** The session's first command waits for this. In a folder that is left unlisted, only a file's birth tells whose it is. */
const mostNames = 20_000

/** `names` end in a slash if they are folders, and so do those of the result. */
const withContents = (names: ReadonlyArray<string>, project: string): Array<string> => {
  const work = names.filter((name) => !name.endsWith("/"))
  const folders = names.filter((name) => name.endsWith("/"))
  for (const folder of folders) {
    const path = folder.slice(0, -1)
    const isListed =
      work.length + folders.length < mostNames &&
      (path === project || !(isRebuildableAt(path) || exists(`${folder}.git`)))
    const entries = isListed
      ? attempt(() => readdirSync(raw(path), { withFileTypes: true, encoding: "buffer" }))
      : undefined
    if (entries === undefined) work.push(folder)
    for (const entry of entries ?? [])
      if (entry.isDirectory()) folders.push(`${folder}${toText(entry.name)}/`)
      else work.push(folder + toText(entry.name))
  }
  return work
}

export const begin = async (directory: string, surroundings: Surroundings): Promise<SessionStart> => {
  const time = Date.now()
  const project = projectAt(directory, surroundings)
  if (project === undefined) return { time }
  const git = Git.around(project, surroundings.homes[0])
  const listing =
    git?.workTree === project
      ? Promise.all([git.status(["--untracked-files=normal", "--ignored=matching"]), git.commit("HEAD")])
      : Promise.resolve([new Map([[`${project}/`, ""]]), undefined] as const)
  const [status, head] = await listing.catch(() => [])
  const work = status && withContents([...status.keys()], project).map((path) => path.slice(project.length + 1))
  return { time, project, head, work: work?.includes("") ? undefined : work }
}
