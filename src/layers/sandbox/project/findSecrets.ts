/** Which of a project's secret files a sandbox hides. */

import type { ProjectSpec } from "../../../domain/sandbox/project/ProjectSpec.js"
import { grantMatcher } from "../../../domain/sandbox/project/protectedPaths.js"
import { isInside } from "../../../domain/text/paths.js"
import { realPathOf, statOf } from "./files.js"
import type { IndexEntry } from "./git.js"
import type { Repository } from "./repository.js"

/** A tracked one is in git's objects for any command to read. Of a link, what it leads to is hidden. */
export const secretsToHide = (
  candidates: ReadonlyArray<string>,
  project: { readonly spec: ProjectSpec; readonly root: string; readonly repositories: ReadonlyArray<Repository> },
  indexOf: (repository: Repository) => ReadonlyMap<string, IndexEntry>
): Array<string> => {
  const { spec, root, repositories } = project
  const isGranted = grantMatcher(spec.secretFiles)
  const isTracked = (path: string): boolean =>
    repositories.some(
      (each) => isInside(path, each.workTree) && indexOf(each).has(path.slice(each.workTree.length + 1))
    )
  const places = [root, ...spec.homes.filter((home) => home !== "/").flatMap((home) => realPathOf(home) ?? [])]
  const files = candidates
    .filter((path) => !isGranted(path.slice(root.length + 1)))
    .flatMap((path) => realPathOf(path) ?? [])
    .filter((path) => statOf(path)?.isFile() && places.some((place) => isInside(path, place)) && !isTracked(path))
  return [...new Set(files)]
}
