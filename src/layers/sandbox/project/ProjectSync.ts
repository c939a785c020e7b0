/** Keeps an open sandbox and its project in step. Around a command that changed nothing it costs a few `stat` calls. */

import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { isSecretFile } from "../../../domain/host/secretFiles.js"
import { grantMatcher } from "../../../domain/sandbox/project/protectedPaths.js"
import { attempt } from "../../os/attempt.js"
import { ChangeCheck, identityOf, namesIn, statOf } from "./files.js"
import { syncOnce, syncPatiently } from "./finish.js"
import type { GitCopy } from "./GitCopy.js"
import { viewOf } from "./GitCopy.js"
import { removeLinks, walkLogs } from "./logLinks.js"
import type { Plan, Planned } from "./plan.js"
import { restoreWatched } from "./review.js"

/** Lets one git command finish its several writes. */
const quietMillis = 25

/** A look costs one call for each, so those that are missing are left to their parent. */
const pathsOf = (copy: GitCopy): Array<string> =>
  [copy.directory, viewOf(copy)].flatMap((top) => [
    top,
    ...["HEAD", "info/exclude", "rebase-merge", "rebase-apply", "sequencer"]
      .map((name) => `${top}/${name}`)
      .filter(fs.existsSync)
  ])

/** The nearest directory above that exists. It changes when the path appears. */
const parentOf = (path: string): string => (fs.existsSync(dirname(path)) ? dirname(path) : parentOf(dirname(path)))

export class ProjectSync {
  private readonly copies: Array<{ readonly copy: GitCopy; readonly check: ChangeCheck; paths: Array<string> }>
  private readonly mounted: ReadonlyArray<string>
  private readonly parents: ReadonlyArray<string>
  /** Where a command may have made what no mount forbids. */
  private readonly written: ReadonlyArray<string>
  private readonly checks = { before: new ChangeCheck(), after: new ChangeCheck() }
  private readonly identities: string
  private secrets: ReadonlyArray<string>
  private logs: ReadonlyArray<string> = []
  private isReplaced = false
  /** Whether a lock of git's holds a change back. */
  private isWaiting = false

  constructor(
    private readonly planned: Planned,
    private readonly plan: Plan,
    /** Other paths of the host that have a mount on them, or would if they existed. */
    more: ReadonlyArray<string>
  ) {
    const { root, start } = planned.location
    this.copies = plan.copies.map((copy) => ({ copy, check: new ChangeCheck(), paths: pathsOf(copy) }))
    const sources = plan.mounts.flatMap((mount) => ("source" in mount ? [mount.source] : []))
    this.mounted = [...new Set([root, ...plan.mounts.map(({ path }) => path), ...sources, ...more])]
    this.parents = [
      ...new Set([root, start, `${root}/.git`, `${root}/.git/modules`, ...this.mounted.slice(1).map(parentOf)])
    ]
    this.written = [...new Set([root, start, ...plan.baseline.watched.map(({ path }) => dirname(path))])]
    this.identities = this.identify()
    this.secrets = this.secretsAtHand()
  }

  /** The same for as long as the sandbox's mounts are what they were. The host takes one away by replacing its file. */
  identify(): string {
    const git = `${this.planned.location.root}/.git`
    return [statOf(`${git}/HEAD`) !== undefined, ...namesIn(`${git}/modules`), ...this.mounted.map(identityOf)].join()
  }

  /** Whether the sandbox must be made anew. While `isIdle`, a new secret file counts as the host's. */
  isStale(isIdle: boolean): boolean {
    if (this.isReplaced || !this.checks.before.hasChanged(this.parents)) return this.isReplaced
    const hasNewSecret = isIdle && this.secretsAtHand().some((path) => !this.secrets.includes(path))
    this.isReplaced = hasNewSecret || this.identify() !== this.identities
    return this.isReplaced
  }

  /** Follows a command. Gives what the user should be told. */
  review(): ReadonlyArray<string> {
    if (!this.checks.after.hasChanged([...this.written, ...this.logs])) return []
    this.secrets = this.secretsAtHand()
    const { watched, logs, logLinks } = this.plan.baseline
    const found = walkLogs(logs)
    this.logs = found.directories
    return [...restoreWatched(watched), ...removeLinks(found, logLinks)]
  }

  sync(isPatient: boolean): Effect.Effect<ReadonlyArray<string>> {
    return Effect.gen(() => this.syncChanged(isPatient))
  }

  private *syncChanged(isPatient: boolean): Effect.fn.Return<ReadonlyArray<string>> {
    const notes: Array<string> = []
    let isWaiting = false
    for (const each of this.copies.filter(({ check, paths }) => check.hasChanged(paths))) {
      const synced = yield* (isPatient ? syncPatiently : syncOnce)(each.copy, "next")
      each.paths = pathsOf(each.copy)
      if (!synced.isComplete) each.check.forget()
      isWaiting ||= !synced.isComplete
      notes.push(...synced.notes)
    }
    this.isWaiting = isWaiting
    return notes
  }

  /** Calls `onChange` soon after git has written on either side, so that a long command or a job is kept up too. */
  watch(onChange: () => void): () => void {
    let timer: NodeJS.Timeout | undefined
    const fire = (): void => {
      timer = undefined
      onChange()
    }
    const watchers = this.copies.flatMap(({ copy, check }) =>
      [copy.directory, viewOf(copy)].flatMap((directory) => {
        const listener = (_: string, name: string | null): void => {
          // Our own locks must not start another turn.
          if (name?.endsWith(".lock") && !this.isWaiting) return
          check.forget()
          timer ??= setTimeout(fire, quietMillis).unref()
        }
        // Where the system has no watch to spare, each command's end still syncs.
        return attempt(() => fs.watch(directory, { persistent: false }, listener).on("error", () => {})) ?? []
      })
    )
    return () => {
      clearTimeout(timer)
      for (const watcher of watchers) watcher.close()
    }
  }

  private secretsAtHand(): Array<string> {
    const { spec, location } = this.planned
    const isGranted = grantMatcher(spec.secretFiles)
    return [...new Set([location.root, location.start])]
      .flatMap((directory) =>
        namesIn(directory)
          .filter(isSecretFile)
          .map((name) => `${directory}/${name}`)
      )
      .filter((path) => !isGranted(path.slice(location.root.length + 1)) && statOf(path)?.isDirectory() === false)
  }
}
