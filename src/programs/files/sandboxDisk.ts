/** A sandbox's files, written once for every backend, as commands of the session. */

import * as Arrays from "effect/Array"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Runtime from "effect/Runtime"
import * as Archive from "../../domain/files/archiveScripts.js"
import { batchesOf } from "../../domain/files/batches.js"
import { FileFailed, failedWith } from "../../domain/files/errors.js"
import type { Found } from "../../domain/files/Survey.js"
import { smallFileBytes } from "../../domain/files/Survey.js"
import * as Scripts from "../../domain/files/scripts.js"
import type { TerminalPolicy } from "../../domain/policy/TerminalPolicy.js"
import { CommandRefused } from "../../domain/terminal/errors.js"
import { OutputWindow } from "../../domain/terminal/OutputWindow.js"
import { toLatin1 } from "../../domain/text/bytes.js"
import { fromBytes } from "../../domain/text/shellWords.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { Content, Disk } from "../../services/files/Disk.js"
import type { Admission } from "../../services/sandbox/SandboxPool.js"
import { SandboxPool } from "../../services/sandbox/SandboxPool.js"
import { Session } from "../../services/terminal/Session.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import type { CommandError, PoolServices } from "../terminal/runCommand.js"
import { runAdmitted } from "../terminal/runCommand.js"
import { bytesOf } from "./bytesOf.js"
import * as Staged from "./stagedTransfer.js"

export interface SandboxDisk extends Disk<CommandError> {
  /** Runs one of our own scripts about `path`, and gives its output, one byte per character. */
  readonly ask: (
    path: string,
    verb: string,
    script: string,
    seconds: number
  ) => Effect.Effect<string, FileFailed | CommandError>
}

interface Step {
  readonly path: string
  /** Completes "cannot be …". */
  readonly verb: string
  readonly script: string
  readonly seconds: number
  /** The script must read all of it, and cannot wait for its end. */
  readonly stdin?: AsyncIterable<Uint8Array> | undefined
}

/** From this size a backend's own file calls are worth their three more round trips. */
const stagedBytes: number = 256 * 1024
/** Fewer files are written sooner one by one, since a command with input needs a shell of its own. */
const fewestInArchive = 4
const longestAnswer: number = 32 * 1024 * 1024

const lostRead = "was not transferred whole, since the sandbox went silent. Nothing was kept. Try again."
const lostWrite = "may not have been written, since the sandbox went silent. It is whole or as it was. Try again."

/** A transfer may be as slow as 50 kB a second. */
const secondsFor = (size: number): number => 30 + size / 50_000

/** The disk of the sandbox that `policy` names. A path that was judged there is never used in another. */
export const sandboxDisk = (policy: TerminalPolicy): Effect.Effect<SandboxDisk, never, PoolServices> =>
  Effect.contextWith((services: Context.Context<PoolServices>) => {
    const isUnchanged = (now: TerminalPolicy): Effect.Effect<Admission, CommandRefused> =>
      now === policy || JSON.stringify([now.sandbox, now.files]) === JSON.stringify([policy.sandbox, policy.files])
        ? Effect.succeed("go ahead")
        : new CommandRefused({ reason: "the policy changed meanwhile. Try again." })

    const run = <E>(
      { path, verb, script, seconds, stdin }: Step,
      stdout: (chunk: Uint8Array) => Effect.Effect<void, E>
    ): Effect.Effect<void, FileFailed | CommandError | E> =>
      Effect.gen(function* () {
        const said = new OutputWindow(2000)
        const stderr = (chunk: Uint8Array): Effect.Effect<void> => Effect.sync(() => said.add(chunk))
        const { status, exitCode } = yield* runAdmitted(
          script,
          { stdin, isFileScript: true, stdout, stderr, timeoutSeconds: seconds },
          { beforeSandbox: isUnchanged, beforeRun: isUnchanged }
        )
        if (status === "timeout") return yield* failedWith(path, `cannot be ${verb}: it took too long.`)
        if (exitCode === Scripts.statuses.changed) return yield* new FileFailed({ path, fault: "changed" })
        if (exitCode === Scripts.statuses.incomplete) return yield* new FileFailed({ path, fault: "incomplete" })
        const cause = said.text().trim().split("\n")[0]?.split(": ").at(-1)?.toLowerCase() || `status ${exitCode}`
        const denial = /^hermes: the( sandbox .*)/m.exec(said.text())?.[1]
        if (exitCode !== 0)
          return yield* failedWith(path, `cannot be ${verb} (${cause}).${denial ? ` The${denial}` : ""}`)
      }).pipe(Effect.provide(services))

    const ask: SandboxDisk["ask"] = (path, verb, script, seconds) =>
      Effect.gen(function* () {
        let answer = ""
        yield* run({ path, verb, script, seconds }, (chunk) => {
          answer += toLatin1(chunk)
          return answer.length > longestAnswer ? failedWith(path, `cannot be ${verb}: it holds too much.`) : Effect.void
        })
        return answer
      })

    const passageFor = (path: string, verb: string, size: number): Effect.Effect<Staged.Transfer | undefined> =>
      Effect.gen(function* () {
        if (size < stagedBytes) return undefined
        const lookUp = (yield* SandboxPool).fileCalls((yield* Session).id, (yield* TerminalScope).profile, policy)
        const calls = yield* lookUp
        const { redact } = yield* SecretScope
        const seconds = secondsFor(size)
        const isOpen = Effect.map(lookUp, (now) => now !== undefined)
        return (
          calls && { path, seconds, calls, redact, isOpen, ask: (script: string) => ask(path, verb, script, seconds) }
        )
      }).pipe(Effect.provide(services))

    const read: SandboxDisk["read"] = (file) => (take) =>
      Effect.gen(function* () {
        const { path, size } = file
        const passage = yield* passageFor(path, "read", size)
        if (passage !== undefined && (yield* Staged.download(passage, file, take))) return
        let length = 0
        yield* run({ path, verb: "read", script: Scripts.readScript(file), seconds: secondsFor(size) }, (chunk) => {
          length += chunk.length
          return length > size ? new FileFailed({ path, fault: "changed" }) : take(chunk)
        })
        if (length !== size) return yield* new FileFailed({ path, fault: "changed" })
      }).pipe(
        Effect.catchTag(
          "OutcomeUnknown",
          () => new FileFailed({ path: file.path, fault: "incomplete", detail: lostRead })
        )
      )

    const write = <F>(
      target: Found,
      { size, pour, mode }: Content<F>
    ): Effect.Effect<void, FileFailed | CommandError | F> =>
      Effect.gen(function* () {
        const { path } = target
        const place = (source: string, stdin?: Step["stdin"]): Effect.Effect<void, FileFailed | CommandError> => {
          const script = Scripts.writeScript(target, size, mode, source)
          const writing = run({ path, verb: "written", script, seconds: secondsFor(size), stdin }, () => Effect.void)
          return Effect.catchTag(
            writing,
            "OutcomeUnknown",
            () => new FileFailed({ path, fault: "incomplete", detail: lostWrite })
          )
        }
        if (size <= smallFileBytes) return yield* place(Scripts.printing(yield* bytesOf(pour)))
        const queue = yield* Effect.acquireRelease(Queue.bounded<Uint8Array | undefined>(2), Queue.shutdown)
        let poured = 0
        const feed = pour((chunk) => {
          poured += chunk.length
          return chunk.length === 0 || poured > size ? Effect.void : Effect.asVoid(queue.offer(chunk))
        }).pipe(
          Effect.andThen(() => (poured === size ? Effect.void : new FileFailed({ path, fault: "incomplete" }))),
          Effect.andThen(Effect.forever(queue.offer(undefined)))
        )
        const next = (): Promise<Uint8Array | undefined> => Runtime.runPromise(Runtime.defaultRuntime)(queue.take)
        /** The last chunk leaves, and so the file is put in place, only once the source has said that it was whole. */
        async function* rest(first: ReadonlyArray<Uint8Array>): AsyncGenerator<Uint8Array> {
          const waiting = first.filter(({ length }) => length > 0)
          for (let chunk = await next(); chunk !== undefined; chunk = await next()) {
            yield* waiting.splice(0)
            waiting.push(chunk)
          }
          yield* waiting
        }
        const send = Effect.gen(function* () {
          const passage = yield* passageFor(path, "written", size)
          const sent = passage === undefined ? { unsent: [] } : yield* Staged.upload(passage, size, queue.take)
          yield* "source" in sent ? place(sent.source) : place(Scripts.reading(size), rest(sent.unsent))
        })
        yield* Effect.raceFirst(send, feed)
      }).pipe(Effect.scoped)

    const readArchive = (files: ReadonlyArray<Found>): Effect.Effect<Array<Uint8Array>, FileFailed | CommandError> =>
      Effect.gen(function* () {
        const archive = new Uint8Array(files.reduce((sum, { size }) => sum + size, 0))
        const changed = (): FileFailed => new FileFailed({ path: "", fault: "changed" })
        let length = 0
        const step = { path: "", verb: "read", script: Archive.packScript(files), seconds: secondsFor(archive.length) }
        yield* run(step, (chunk) => {
          if (length + chunk.length > archive.length) return changed()
          archive.set(chunk, length)
          length += chunk.length
          return Effect.void
        })
        if (length < archive.length) return yield* changed()
        let end = 0
        return files.map(({ size }) => {
          end += size
          return archive.subarray(end - size, end)
        })
      })

    /** One file that has changed spoils its archive, so each half is then tried. */
    const readTogether = (
      files: ReadonlyArray<Found>
    ): Effect.Effect<Array<[Found, Uint8Array]>, FileFailed | CommandError> =>
      readArchive(files).pipe(
        Effect.map((contents) => Arrays.zip(files, contents)),
        Effect.catchTags({
          FileFailed: ({ fault }) =>
            fault === "changed" && files.length > fewestInArchive
              ? Effect.map(Effect.forEach(Arrays.split(files, 2), readTogether), Arrays.flatten)
              : Effect.succeed([]),
          OutcomeUnknown: () => new FileFailed({ path: "", fault: "incomplete", detail: lostRead })
        })
      )

    const readMany: SandboxDisk["readMany"] = (files) =>
      Effect.map(
        Effect.forEach(batchesOf(files.filter(Archive.fitsArchive), [Archive.filesOpenAtOnce, () => 1]), readTogether),
        (parts) => new Map(parts.flat())
      )

    const writeMany: SandboxDisk["writeMany"] = (files) =>
      Effect.gen(function* () {
        if (files.length < fewestInArchive) return []
        const { script, archive, placed } = Archive.unpack(files)
        const output = new OutputWindow(1024 * 1024)
        async function* stdin(): AsyncGenerator<Uint8Array> {
          yield* archive
        }
        const seconds = secondsFor(archive.reduce((sum, { length }) => sum + length, 0)) + files.length
        yield* Effect.catchTag(
          run({ path: "", verb: "written", script, seconds, stdin: stdin() }, (chunk) =>
            Effect.sync(() => output.add(chunk))
          ),
          "OutcomeUnknown",
          () => new FileFailed({ path: "", fault: "incomplete", detail: lostWrite })
        )
        return placed(output.text())
      })

    return {
      ask,
      read,
      write,
      readMany,
      writeMany,
      survey: (paths, landmarks) =>
        Effect.flatMap(ask(paths[0] ?? "", "looked up", Scripts.surveyScript(paths, landmarks), 60), (answer) => {
          const survey = Scripts.parseSurvey(paths, answer)
          return survey
            ? Effect.succeed(survey)
            : failedWith(paths[0] ?? "", "cannot be looked up (the sandbox's answer makes no sense).")
        }),
      makeDirectory: (target, isPrivate) =>
        Effect.asVoid(ask(target.path, "made", Scripts.makeDirectoryScript(target, isPrivate), 30)),
      list: (directory) =>
        Effect.map(ask(directory.path, "listed", Scripts.listScript(directory), 120), (answer) =>
          fromBytes(answer)
            .split("\0")
            .filter((name) => name.startsWith("./"))
            .map((name) => name.slice(2))
            // The names come from the sandbox, and will be joined to a path of the host.
            .filter((name) => name.split("/").every((part) => !/^\.{0,2}$/.test(part)))
        )
    }
  })
