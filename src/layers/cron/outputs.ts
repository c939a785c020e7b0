/** `cron/output/ID/TIME.md`. */
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import type { WriteFailed } from "../../domain/config/errors.js"
import { isJobId } from "../../domain/cron/Job.js"
import type { Profile } from "../../domain/host/Profile.js"
import { readFile } from "../os/readFile.js"
import { replaceFile, writing } from "../os/replaceFile.js"
import { codeOf } from "../os/systemError.js"

/** Not recursive, so a deleted profile does not come back. Root's directory would lock the profile's owner out. */
export const makeDirectory = (path: string): void => {
  try {
    fs.mkdirSync(path, { mode: 0o700 })
  } catch (error) {
    if (codeOf(error) === "EEXIST") return
    throw error
  }
  const { uid, gid } = fs.statSync(dirname(path))
  if (process.getuid?.() === 0) fs.chownSync(path, uid, gid)
}

const folderOf = ({ directory }: Profile, id: string, isMade = false): string => {
  if (!isJobId(id)) throw new Error("the job's id is not a plain name")
  const output = `${directory}/cron/output`
  for (const path of [output, `${output}/${id}`]) {
    if (isMade) makeDirectory(path)
    if (!fs.lstatSync(path).isDirectory()) throw new Error(`${path} is a link or a file, not a directory`)
  }
  return `${output}/${id}`
}

/** Oldest first. Names are in local time, which can go back. */
const runsIn = (folder: string): Array<string> =>
  fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name.endsWith(".md"))
    .map(({ name }) => ({ path: `${folder}/${name}`, time: fs.statSync(`${folder}/${name}`).mtimeMs }))
    .sort((one, other) => one.time - other.time || (one.path < other.path ? -1 : 1))
    .map(({ path }) => path)

export const saveOutput = (
  profile: Profile,
  id: string,
  time: string,
  text: string,
  keep: number
): Effect.Effect<void, WriteFailed> =>
  Effect.gen(function* () {
    const folder = yield* writing(`${profile.directory}/cron/output`, () => folderOf(profile, id, true))
    const stem = `${folder}/${time.slice(0, 19).replace("T", "_").replaceAll(":", "-")}`
    let path = `${stem}.md`
    for (let count = 2; fs.existsSync(path); count++) path = `${stem}_${count}.md`
    yield* replaceFile(path, text)
    yield* writing(folder, () => {
      for (const old of keep < 1 ? [] : runsIn(folder).slice(0, -keep)) fs.rmSync(old, { force: true })
    })
  })

export const lastOutput = (profile: Profile, id: string): Effect.Effect<string | undefined> =>
  Effect.try(() => {
    const path = runsIn(folderOf(profile, id)).at(-1)
    const read = path === undefined ? undefined : readFile(path)
    return read?.state === "read" ? new TextDecoder().decode(read.bytes) : undefined
  }).pipe(Effect.orElseSucceed(() => undefined))

export const dropOutput = (profile: Profile, id: string): Effect.Effect<void> =>
  Effect.ignore(Effect.try(() => fs.rmSync(folderOf(profile, id), { recursive: true })))
