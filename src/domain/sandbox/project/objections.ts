/** Which directories of the host may not be a project. Every path here has its links resolved. */
import { isInside } from "../../text/paths.js"

export interface ForbiddenPlaces {
  /** The user's own, and every other in the usual places. */
  readonly homes: ReadonlyArray<string>
  /** The profiles, the managed directory and the credential stores. */
  readonly hidden: ReadonlyArray<string>
  readonly workspace: string
  readonly isPinned: boolean
}

const systemFolder =
  /^(\/private)?\/((bin|boot|dev|etc|lib\w*|nix|proc|run(?!\/media\/[^/]+\/)|sbin|snap|sys|System|Library|Applications|usr(?!\/(local\/)?src\/)|var\/(cache|db|lib|log|run|spool))(\/|$)|(opt|srv|mnt|media|Volumes)$)/

const homeFolder = /^\/(home|Users|var\/home)(\/[^/]+)?$|^(\/private)?(\/var)?\/root$|^\/(var|private|private\/var)?$/

/** Why commands may not write `directory`, if they may not. It completes "cannot work in …:". */
export const objectionTo = (
  directory: string,
  { homes, hidden, workspace, isPinned }: ForbiddenPlaces
): string | undefined => {
  if (homeFolder.test(directory) || homes.some((home) => isInside(home, directory)))
    return "it is a home directory or holds one, and commands could change what runs at the next login"
  if (/^(\/private)?(\/var)?\/tmp$/.test(directory)) return "every program on this machine keeps files there"
  const cover = isInside(directory, workspace) ? undefined : hidden.find((place) => isInside(directory, place))
  if (cover !== undefined) return `the sandbox hides ${cover}`
  // A service's account may have its home in /var/lib.
  const isInHome = homes.some((home) => home !== "/" && isInside(directory, home))
  return isPinned && systemFolder.test(directory) && !isInHome && !isInside(directory, workspace)
    ? "it is a folder of the system, and your administrator pins terminal.backend"
    : undefined
}

export const cannotWorkIn = (directory: string, cause: string): string =>
  `cannot work in ${directory}: ${cause}. Change to a project's directory, or name one with --cwd or terminal.cwd.`
