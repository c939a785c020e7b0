import * as fs from "node:fs"
import { basename, dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { PackageFile } from "../../domain/skills/Package.js"
import { gitUrl } from "../../domain/skills/Package.js"
import { resolvePath } from "../../domain/text/paths.js"
import { Launch } from "../../services/Launch.js"
import { Packages } from "../../services/skills/Packages.js"
import { newDraft } from "../os/drafts.js"
import { withLock } from "../os/lock.js"
import { writeTarget, writing } from "../os/replaceFile.js"
import { directorySource } from "./directorySource.js"
import { gitSource } from "./gitSource.js"

const statOf = (path: string): fs.Stats | undefined => fs.lstatSync(path, { throwIfNoEntry: false })

/** Its name starts with a dot, so nothing takes it for a skill or a profile meanwhile. */
const inDraft = (parent: string, use: (draft: string) => void): void => {
  const draft = newDraft(`${parent}/.new`)
  fs.mkdirSync(draft, { recursive: true, mode: 0o700 })
  try {
    use(draft)
  } finally {
    fs.rmSync(draft, { recursive: true, force: true })
  }
}

const write = (path: string, { bytes, isExecutable }: PackageFile): void => {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  fs.writeFileSync(path, bytes, { flag: "wx", mode: isExecutable ? 0o700 : 0o600 })
}

const create = (directory: string, files: ReadonlyArray<PackageFile>, folders: ReadonlyArray<string>): void =>
  inDraft(dirname(directory), (draft) => {
    for (const folder of folders) fs.mkdirSync(`${draft}/${folder}`, { mode: 0o700 })
    for (const file of files) write(`${draft}/${file.path}`, file)
    if (statOf(directory) !== undefined) throw new Error("it exists already")
    fs.renameSync(draft, directory)
  })

const parentsOf = (path: string): Array<string> => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))

/** A file is replaced in one step, so a running agent never finds its config.yaml absent. */
const change = (directory: string, files: ReadonlyArray<PackageFile>, deleted: ReadonlyArray<string>): void =>
  inDraft(directory, (draft) => {
    const undo: Array<() => void> = []
    const keep = (path: string): boolean => {
      const [target, copy] = [`${directory}/${path}`, `${draft}/old-${undo.length}`]
      const link = [...parentsOf(path), path].find((part) => statOf(`${directory}/${part}`)?.isSymbolicLink())
      if (link !== undefined) throw new Error(`${link} is a link, which an update does not write through`)
      if (statOf(target) === undefined) return false
      fs.copyFileSync(target, copy)
      undo.push(() => fs.renameSync(copy, target))
      return true
    }
    for (const [at, file] of files.entries()) write(`${draft}/${at}`, file)
    try {
      for (const path of deleted) if (keep(path)) fs.unlinkSync(`${directory}/${path}`)
      for (const [at, { path }] of files.entries()) {
        const target = `${directory}/${path}`
        const isNew = !keep(path)
        const made = fs.mkdirSync(dirname(target), { recursive: true, mode: 0o700 })
        if (isNew) undo.push(() => fs.rmSync(made ?? target, { recursive: true, force: true }))
        fs.renameSync(`${draft}/${at}`, target)
      }
    } catch (error) {
      for (const step of undo.reverse()) step()
      throw error
    }
  })

const locked = (directory: string, action: () => void): ReturnType<Packages["Type"]["remove"]> =>
  Effect.flatMap(writeTarget(`${dirname(directory)}/.${basename(directory)}`), (lock) =>
    withLock(lock, writing(directory, action))
  )

export const layer: Layer.Layer<Packages, never, Launch> = Layer.effect(
  Packages,
  Effect.map(Launch, ({ host, environment }) => ({
    open: (source) =>
      Effect.flatMap(gitUrl(source), (url) => {
        if (url !== undefined) return gitSource(url, environment)
        const path = resolvePath(source, host)
        return path.endsWith(".git") && fs.existsSync(`${path}/HEAD`)
          ? gitSource(path, environment)
          : directorySource(path)
      }),
    create: (directory, files, folders = []) => locked(directory, () => create(directory, files, folders)),
    change: (directory, files, deleted) => locked(directory, () => change(directory, files, deleted)),
    remove: (directory) =>
      locked(directory, () => inDraft(dirname(directory), (draft) => fs.renameSync(directory, `${draft}/removed`)))
  }))
)
