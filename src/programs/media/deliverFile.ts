/** The one way by which a file that the agent names reaches the user. */

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { unreadable } from "../../domain/files/errors.js"
import { cachesOf, isTrusted, judgePath, livesIn } from "../../domain/files/judgePath.js"
import { joinPath, mountedAt } from "../../domain/files/mounts.js"
import type { FileSystemLayout } from "../../domain/files/Survey.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { runsOnHost, seesHostFiles } from "../../domain/sandbox/kinds.js"
import { baseName, isInside, resolvePath } from "../../domain/text/paths.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { FileEffect, FileSystem, Judged } from "../files/FileSystem.js"
import { hostFileSystem, judge, judgeAll, refuse, sandboxFileSystem, whenAllowed } from "../files/FileSystem.js"
import { keepInCache, uniqueName } from "./documentCache.js"

/** A file that has been found and judged, and not touched yet. */
export interface Located {
  readonly side: FileSystem
  readonly judged: Judged
  /** Whether the user gets a copy. Only a file that no sandbox can swap for another is handed over as it is. */
  readonly isCopied: boolean
}

const container: FileSystemLayout = { cwd: "/workspace", home: "/root", accountHome: "/root", homes: [], links: [] }

const first = (located: ReadonlyArray<Located>): Located =>
  located.find(({ judged }) => judged.found.kind === "file") ?? (located[0] as Located)

/** A file that the host itself made for this profile. Any other file of the host is not the one that a remote session means. */
const inHostCache = (host: FileSystem, path: string): FileEffect<Located | undefined> =>
  Effect.gen(function* () {
    const caches = cachesOf(host.policy.files)
    if (!caches.some((cache) => isInside(path, cache))) return undefined
    const judged = yield* judge(host, "deliver", path)
    return judged.found.kind === "file" && livesIn(judged.found.real, caches, judged.site)
      ? { side: host, judged, isCopied: true }
      : undefined
  })

/** A link that leaves its mount means one thing to the host and another to the sandbox, which must then be asked. */
const throughMount = (host: FileSystem, path: string): FileEffect<Located | undefined> =>
  Effect.gen(function* () {
    const { sandbox, files } = host.policy
    const mounted =
      path.startsWith("/") && !path.split("/").includes("..")
        ? mountedAt(sandbox, resolvePath(path, container))
        : undefined
    if (mounted === undefined) return undefined
    const [source, judged] = (yield* judgeAll(host, "deliver", [mounted.source, mounted.hostPath])) as [Judged, Judged]
    const rest = mounted.hostPath.slice(mounted.source.length)
    if (judged.found.kind === "missing" || judged.found.real !== joinPath(source.found.real, rest)) return undefined
    // What a container's root wrote may be readable only in there.
    if (judged.found.kind === "closed" && !files.strict) return undefined
    const inside = seesHostFiles(sandbox.backend)
      ? judged.verdict
      : judgePath("deliver", { ...judged.found, written: path, real: path }, container, files)
    const verdict = inside.verdict === "block" || mounted.isWorkspace ? inside : judged.verdict
    return { side: host, judged: { ...judged, verdict, found: { ...judged.found, path } }, isCopied: true }
  })

const notFetched =
  "is not on this machine, and strict mode (HERMES_MEDIA_DELIVERY_STRICT) fetches nothing from a sandbox."

/** The first of these paths that is a file, or else the first. */
export const locateFile = (policy: TerminalPolicy, paths: readonly [string, ...Array<string>]): FileEffect<Located> =>
  Effect.gen(function* () {
    const host = yield* hostFileSystem(policy)
    const isOnHost = runsOnHost(policy.backend)
    if (!isOnHost) {
      for (const path of paths) {
        const located = (yield* inHostCache(host, path)) ?? (yield* throughMount(host, path))
        if (located !== undefined && (located.judged.found.kind === "file" || path === paths[0])) return located
      }
      const reason = `Delivery denied: '${paths[0]}' ${notFetched}`
      if (policy.files.strict) return yield* refuse(host, `deliver ${paths[0]}`, policy.cwd, "file.strict", reason)
    }
    // On the local backend too, only the session knows its directory and its home.
    const side = isOnHost && paths.every((path) => path.startsWith("/")) ? host : yield* sandboxFileSystem(policy)
    const all = yield* judgeAll(side, "deliver", paths)
    return first(all.map((judged) => ({ side, judged, isCopied: !isOnHost })))
  })

/** Gives the path on the host. */
export const deliverLocated = ({ side, judged, isCopied }: Located): FileEffect<string> =>
  Effect.gen(function* () {
    const { found, site, verdict } = judged
    const { files } = side.policy
    const age = (yield* Clock.currentTimeMillis) / 1000 - found.modifiedAt
    const isRecent = files.recentSeconds > 0 && Math.abs(age) <= files.recentSeconds
    if (
      files.strict &&
      verdict.verdict !== "block" &&
      found.kind === "file" &&
      !isRecent &&
      !isTrusted(found.real, site, files)
    ) {
      const which = files.recentSeconds > 0 ? `was made in the last ${files.recentSeconds} s, or is` : "is"
      const reason = `Delivery denied: '${found.path}' is not new. Strict mode (HERMES_MEDIA_DELIVERY_STRICT) delivers only what ${which} in an allowed directory.`
      return yield* refuse(side, `deliver ${found.real}`, site.cwd, "file.strict", reason)
    }
    const pour = side.disk.read(found)
    const handOver = isCopied
      ? keepInCache(side.policy, uniqueName("remote", baseName(found.written)), { size: found.size, pour })
      : Effect.as(
          pour(() => Effect.void),
          found.real
        )
    return yield* whenAllowed(side, "deliver", judged, unreadable(found) ?? handOver)
  })

/** Gives the path on the host of a file that the session names, fetching it where need be. */
export const deliverFile = (path: string): FileEffect<string> =>
  TerminalScope.pipe(
    Effect.flatMap(({ policy }) => policy),
    Effect.flatMap((policy) => locateFile(policy, [path])),
    Effect.flatMap(deliverLocated)
  )
