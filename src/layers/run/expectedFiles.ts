/** Files that an agent must find in folders which the sandbox protects, since it cannot write them there. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { ProjectSpec } from "../../domain/sandbox/project/ProjectSpec.js"
import { attempt } from "../os/attempt.js"
import { realPathOf } from "../sandbox/project/files.js"
import { repositoryAround } from "../sandbox/project/repository.js"

const upTo = (top: string, path: string): Array<string> =>
  path === top || path === "/" ? [path] : [path, ...upTo(top, dirname(path))]

/** Whether it was made. It follows no link, and makes no folder. */
const create = (path: string, text: string): boolean =>
  realPathOf(dirname(path)) === dirname(path) &&
  attempt(() => {
    fs.writeFileSync(path, text, { flag: "wx" })
    return true
  }) === true

/** Call it once the sandbox has made its placeholder folders. They are empty again before it removes them. */
export const provideExpectedFiles = (
  files: Readonly<Record<string, string>>,
  { directory, homes }: ProjectSpec
): Effect.Effect<void, never, Scope.Scope> =>
  Effect.forEach(
    Object.entries(files),
    ([name, text]) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          const start = realPathOf(directory) ?? directory
          const folders = [...upTo(repositoryAround(start)?.workTree ?? start, start), ...homes.slice(0, 1)]
          return folders.map((folder) => `${realPathOf(folder) ?? folder}/${name}`).filter((path) => create(path, text))
        }),
        (made) => Effect.forEach(made, (path) => Effect.sync(() => attempt(() => fs.unlinkSync(path))))
      ),
    { discard: true }
  )
