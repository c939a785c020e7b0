/** The shells of one session in one sandbox: the warm one, and one more for each command that has input. */

import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import { BackendFailed } from "../../domain/sandbox/BackendFailed.js"
import type { Sandbox } from "../../services/sandbox/Backends.js"
import { randomHex } from "../os/random.js"
import { within } from "../os/within.js"
import type { OpenShell } from "./Shell.js"
import { Shell } from "./Shell.js"
import type { ShellSlot, ShellSlots } from "./ShellSlots.js"
import { SpareShell } from "./SpareShell.js"
import { detachLine, shellArgv } from "./shellScript.js"
import { epochLine, graceLine, killShellsLine, nextTag, replyWith } from "./sweepScript.js"

export interface ShellHost {
  readonly sandbox: Sandbox
  readonly key: string
  readonly backend: string
  readonly slots: ShellSlots
}

export const greetingSeconds = 30

const leastAnswerMillis = 1500

/** What a process printed in place of a greeting, on one line. */
export const describeSilence = (said: string): string =>
  said
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim()
    .slice(-300) || "it exited at once"

export class SessionShells {
  busy = false
  isClosed = false
  tag: string = randomHex(16)
  /** It goes with the warm shell, so it is never one of a sandbox that has been made anew. */
  readonly spare: SpareShell = new SpareShell()
  private readonly others = new Set<Shell>()
  private readonly slot: ShellSlot
  private current: OpenShell | undefined
  private graceSeconds = 0
  /** Whether an earlier shell may have left processes behind. */
  private inherited = false
  /** The process ids of shells that we lost. Behind a dropped connection they may still run. */
  private lost: ReadonlyArray<number> = []
  /** Tells how long an answer may take on this network. */
  private slowestStartMillis = 0

  constructor(
    private readonly shellHost: ShellHost,
    hasJobs: () => boolean
  ) {
    this.slot = {
      sandbox: shellHost.key,
      isBusy: () => this.busy || hasJobs(),
      vacate: Effect.suspend(() => this.dismiss())
    }
  }

  /** The warm shell, or a new one if it has gone. */
  warm(graceSeconds: number): Effect.Effect<OpenShell, BackendFailed> {
    return Effect.suspend(() => {
      const { current } = this
      if (current?.shell.alive !== true) return this.replace(graceSeconds)
      if (graceSeconds !== this.graceSeconds) current.shell.send(graceLine(graceSeconds))
      this.graceSeconds = graceSeconds
      this.shellHost.slots.touch(this.slot)
      return Effect.succeed(current)
    })
  }

  private replace(graceSeconds: number): Effect.Effect<OpenShell, BackendFailed> {
    return Effect.gen(this, function* () {
      yield* this.dismiss()
      yield* this.shellHost.slots.take(this.slot, this.shellHost.backend)
      const open = yield* this.open()
      open.shell.send(graceLine(graceSeconds))
      if (!this.inherited) open.shell.send(epochLine)
      this.current = open
      this.graceSeconds = graceSeconds
      this.shellHost.slots.touch(this.slot)
      return open
    })
  }

  /** The warm shell, once nothing of its last command can reach the channel. */
  quiet(graceSeconds: number): Effect.Effect<OpenShell, BackendFailed> {
    return Effect.suspend(() => {
      const pending = this.current?.shell.quiet()
      if (pending === undefined) return this.warm(graceSeconds)
      return within(pending, 5000).pipe(
        Effect.flatMap((quiet) => (Option.isNone(quiet) ? this.dismiss() : Effect.void)),
        Effect.zipRight(this.warm(graceSeconds))
      )
    })
  }

  /** Starts a shell, which the session lets go of when it closes at the latest. */
  open(): Effect.Effect<OpenShell, BackendFailed> {
    return Effect.gen(this, function* () {
      const began = performance.now()
      const shell = new Shell(yield* this.shellHost.sandbox.spawn(shellArgv(this.tag)))
      this.others.add(shell)
      void shell.closed.then(() => this.others.delete(shell))
      const greeting = Option.getOrElse(
        yield* within(shell.ready, greetingSeconds * 1000),
        () => `no answer in ${greetingSeconds} s`
      )
      if (typeof greeting !== "string") {
        this.slowestStartMillis = Math.max(this.slowestStartMillis, performance.now() - began)
        return { ...greeting, shell }
      }
      shell.process.abandon()
      const reason = `its shell did not start (${describeSilence(greeting)}). The sandbox needs bash, env, cat and sleep.`
      return yield* new BackendFailed({ backend: this.shellHost.backend, reason })
    })
  }

  /** Lets the warm shell go, and leaves the session's background processes running. */
  dismiss(): Effect.Effect<void> {
    return Effect.sync(() => {
      this.spare.drop()
      if (this.current === undefined) return
      if (!this.current.shell.alive) this.lost = [...this.lost.slice(-15), this.current.pid]
      this.current.shell.mute()
      this.current.shell.send(detachLine)
      this.current.shell.process.closeInput()
      this.current = undefined
      this.inherited = true
      this.tag = nextTag(this.tag)
    })
  }

  /** Ends every process that the session started. */
  close(): Effect.Effect<void> {
    return Effect.gen(this, function* () {
      this.isClosed = true
      this.spare.drop()
      this.shellHost.slots.leave(this.slot)
      if (this.current?.shell.alive !== true) yield* this.dismiss()
      for (const shell of this.others) shell.mute()
      const sweeper = this.current ?? (yield* this.openForLeftovers())
      if (sweeper === undefined) return
      if (this.lost.length > 0) sweeper.shell.send(killShellsLine(this.lost))
      const answer = sweeper.shell.count(`${graceLine(this.graceSeconds)}; ${replyWith("0")}`)
      sweeper.shell.process.closeInput()
      // Behind a network that has gone silent there is no end to wait for. A shell that is only slow sweeps unwatched.
      if (this.shellHost.sandbox.mayGoSilent && Option.isNone(yield* within(answer, this.answerMillis))) return
      yield* within(sweeper.shell.process.status, (this.graceSeconds + 5) * 1000)
    }).pipe(
      // A sandbox that cannot be reached has nothing that we could end.
      Effect.ignore,
      Effect.ensuring(
        Effect.sync(() => {
          for (const shell of this.others) shell.process.abandon()
        })
      )
    )
  }

  private openForLeftovers(): Effect.Effect<OpenShell | undefined, BackendFailed> {
    return Effect.gen(this, function* () {
      if (!this.inherited || (yield* this.shellHost.sandbox.isStopped ?? Effect.succeed(false))) return undefined
      if (this.lost.length === 0 || !this.shellHost.sandbox.mayGoSilent) return yield* this.open()
      // A command would wait longer for the connection to come back. The lost shell sweeps once the server gives it up.
      const opening = yield* Effect.forkDaemon(Effect.interruptible(this.open()))
      yield* within(new Promise((resolve) => opening.addObserver(resolve)), 2 * this.answerMillis)
      const opened = yield* Fiber.interrupt(opening)
      return Exit.isSuccess(opened) ? opened.value : undefined
    })
  }

  private get answerMillis(): number {
    return Math.max(leastAnswerMillis, 2 * this.slowestStartMillis)
  }
}
