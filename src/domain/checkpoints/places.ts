/** Where a checkpoint may reach. Every path here has its links resolved. */
import { objectionTo } from "../sandbox/project/objections.js"
import { isInside } from "../text/paths.js"
import type { Surroundings } from "./CheckpointPolicy.js"

export interface Reach extends Surroundings {
  /** Absent where a session has none, as in a home. */
  readonly project: string | undefined
  readonly isSandboxed: boolean
}

const tempFolder = /^((\/private)?(\/tmp|\/var\/tmp|\/var\/folders\/[^/]+\/[^/]+\/T)|\/dev\/shm)(?=\/.)/s

/** A system's folder is none, whoever chose the backend. */
export const mayBeProject = (directory: string, surroundings: Surroundings): boolean =>
  objectionTo(directory, { ...surroundings, isPinned: true }) === undefined

/** The project or the temp folder that holds a path, with all that is below it. */
export const rootOf = (path: string, { project, homes, hidden, workspace, isSandboxed }: Reach): string | undefined => {
  const meets = (place: string): boolean => isInside(path, place) || isInside(place, path)
  if (hidden.some(meets) && !isInside(path, workspace)) return undefined
  if (project !== undefined && isInside(path, project)) return project
  return isSandboxed || homes.some((home) => home !== "/" && meets(home)) ? undefined : tempFolder.exec(path)?.[0]
}

export const relativeTo = (project: string | undefined, path: string): string =>
  project !== undefined && isInside(path, project) ? path.slice(project.length + 1) || "." : path
