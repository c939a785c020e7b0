/**
 * The copies that a sandbox on this machine mounts read-only. A mount of a single file would keep showing the old one
 * after a rename. Any user of a container can read the copies, and the private directory above them keeps the host's
 * other users away.
 */
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import { withLock } from "../../os/lock.js"
import { causeOf } from "../../os/systemError.js"
import type { Credential } from "./readCredentials.js"

const cannotStage = (backend: string, stage: string, cause: string): BackendFailed =>
  new BackendFailed({
    backend,
    reason: `cannot update the credential files in ${stage} (${cause}). Make that directory yours and writable.`
  })

/** The mode is set apart, so that the umask has no say. */
const makeDirectory = (path: string, mode: number): void => {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 })
  fs.chmodSync(path, mode)
}

/** Makes the stage if it is missing, and tells it from any that had its name before. */
export const openStage = (backend: string, stage: string): Effect.Effect<string, BackendFailed> =>
  Effect.try({
    try: () => {
      makeDirectory(dirname(stage), 0o700)
      makeDirectory(stage, 0o755)
      return `${stage}#${fs.statSync(stage).ino}`
    },
    catch: (error) => cannotStage(backend, stage, causeOf(error))
  })

/** A workspace is mounted in these, where the stage covers the profiles. */
const holdsMountPoint = (path: string): boolean => /^(workspace|profiles)(\/|$)/.test(path)

/** The entries that are neither a wanted file nor a directory on the way to one. */
const surplusIn = (stage: string, wanted: ReadonlyArray<Credential>, below = ""): Array<string> =>
  fs.readdirSync(`${stage}/${below}`, { withFileTypes: true }).flatMap((entry) => {
    const here = below + entry.name
    if (entry.isDirectory() && (holdsMountPoint(here) || wanted.some(({ path }) => path.startsWith(`${here}/`))))
      return surplusIn(stage, wanted, `${here}/`)
    return entry.isFile() && wanted.some(({ path }) => path === here) ? [] : [here]
  })

const isStaged = (stage: string, { path, content }: Credential): boolean =>
  fs.existsSync(`${stage}/${path}`) && fs.readFileSync(`${stage}/${path}`).equals(content)

const isCurrent = (stage: string, wanted: ReadonlyArray<Credential>): boolean => {
  try {
    return surplusIn(stage, wanted).length === 0 && wanted.every((file) => isStaged(stage, file))
  } catch {
    return false
  }
}

const rewrite = (stage: string, wanted: ReadonlyArray<Credential>): void => {
  const draft = `${dirname(stage)}/draft`
  for (const path of surplusIn(stage, wanted)) fs.rmSync(`${stage}/${path}`, { recursive: true, force: true })
  fs.rmSync(draft, { force: true })
  for (const { path, content } of wanted.filter((file) => !isStaged(stage, file))) {
    for (const { index } of path.matchAll(/\//g)) makeDirectory(`${stage}/${path.slice(0, index)}`, 0o755)
    fs.writeFileSync(draft, content, { flag: "wx", mode: 0o400 })
    fs.chmodSync(draft, 0o444)
    fs.renameSync(draft, `${stage}/${path}`)
  }
}

/** Afterwards it holds these files and no other. It is compared each time, since other processes write it too. */
export const updateStage = (
  backend: string,
  stage: string,
  wanted: ReadonlyArray<Credential>
): Effect.Effect<void, BackendFailed> =>
  Effect.gen(function* () {
    if (isCurrent(stage, wanted)) return
    yield* openStage(backend, stage)
    const write = Effect.try({
      try: () => rewrite(stage, wanted),
      catch: (error) => cannotStage(backend, stage, causeOf(error))
    })
    yield* Effect.catchTag(withLock(stage, write), "WriteFailed", ({ reason }) => cannotStage(backend, stage, reason))
  })
