import { globMatcher } from "../../text/glob.js"
import type { Texts } from "../../text/marks.js"
import { anyOf, concat, isGlob, marks } from "../../text/marks.js"
import type { ShellContext } from "../Fact.js"
import { absolute, holdsSecrets, isHarmlessDevice } from "../places.js"

const mostLinks = 32

export const ownEnvironment = "/proc/self/environ"

/** The files and links that the command line itself makes. It may not get as far as a write, so earlier content stays. */
export class Files {
  private readonly written = new Map<string, Texts>()
  /** The newest comes first. */
  private readonly links: Array<{ readonly link: string; target: string }> = []
  private pipes = 0

  constructor(private readonly surroundings: ShellContext) {}

  /** With `followLast`, a path that is itself a link means its target. */
  resolve(path: string, cwd: string, followLast = true): string {
    let resolved = absolute(path, cwd)
    for (const { link, target } of this.links) {
      if (
        resolved === link
          ? followLast || path.endsWith("/")
          : resolved[link.length] === "/" && resolved.startsWith(link)
      )
        resolved = absolute(target + resolved.slice(link.length), "/")
    }
    return resolved
  }

  link(path: string, target: string): void {
    if (this.links.length >= mostLinks) return
    const known = this.links.find(({ link }) => link === path)
    if (known === undefined) this.links.unshift({ link: path, target })
    else known.target = target
  }

  write(path: string, content: Texts, append = false): void {
    if (isHarmlessDevice(path) && !path.startsWith("/dev/shm/")) return
    const earlier = this.written.get(path) ?? []
    // What is added to a file on disk is only a part of it, and need not parse alone.
    const latest = append ? concat(earlier.length > 0 ? earlier : [`#${marks.plainText}\n`], content) : content
    this.written.set(path, anyOf(append || earlier.length === 0 ? latest : [...latest, ...earlier]))
  }

  /** The name of a process substitution that gives this content. */
  pipe(content: Texts): string {
    const path = `/dev/fd/${100 + this.pipes++}`
    this.written.set(path, content)
    return path
  }

  read(path: string): Texts {
    const written = this.written.get(path)
    if (written !== undefined) return written
    const matches =
      isGlob(path) && this.written.size < 256 ? [...this.written].filter(([each]) => globMatcher(path)(each)) : []
    if (matches.length > 0) return anyOf([marks.onDisk, ...matches.flatMap(([, content]) => content)])
    if (path === "/dev/null") return [""]
    if (/^\/dev\/(tcp|udp)\//.test(path)) return [marks.anyText + marks.downloaded]
    if (isHarmlessDevice(path) && !path.startsWith("/dev/shm/")) return [marks.anyText]
    if (path === ownEnvironment) return [marks.anyText + marks.secret + marks.environment]
    if (path.endsWith("/gateway.pid")) return [marks.onDisk + marks.ownProcess]
    const isSecret = path === "/etc/passwd" || holdsSecrets(path, this.surroundings)
    return [isSecret ? marks.onDisk + marks.secret : marks.onDisk]
  }
}
