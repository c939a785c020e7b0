import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import type { PackageFailed } from "../../domain/skills/errors.js"
import { packageFailed } from "../../domain/skills/errors.js"
import type { Entry, PackageFile } from "../../domain/skills/Package.js"
import type { Source } from "../../services/skills/Packages.js"
import { causeOf } from "../os/systemError.js"

const mostEntries = 100_000

/** What tools leave in an author's working copy. */
const litter = /^(\.git|node_modules|__pycache__|\.venv|\.DS_Store)$/

const entriesOf = (root: string): Array<Entry> => {
  const [entries, folders]: [Array<Entry>, Array<string>] = [[], [""]]
  for (const folder of folders) {
    for (const name of fs.readdirSync(`${root}/${folder}`).filter((each) => !litter.test(each))) {
      const path = folder + name
      const stats = fs.lstatSync(`${root}/${path}`)
      if (stats.isDirectory()) folders.push(`${path}/`)
      else
        entries.push({
          path,
          kind: stats.isFile() ? "file" : "other",
          size: stats.size,
          isExecutable: (stats.mode & 0o100) !== 0
        })
    }
    if (entries.length + folders.length > mostEntries) throw new Error("it holds too many files")
  }
  return entries
}

const readEntry = (root: string, { path, size, isExecutable }: Entry): PackageFile => {
  const file = `${root}/${path}`
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK)
  try {
    const stats = fs.fstatSync(descriptor)
    if (!stats.isFile() || stats.size !== size || fs.realpathSync(file) !== file)
      throw new Error(`${path} changed meanwhile`)
    return { path, isExecutable, bytes: fs.readFileSync(descriptor) }
  } finally {
    fs.closeSync(descriptor)
  }
}

export const directorySource = (directory: string): Effect.Effect<Source, PackageFailed> => {
  const reading = <A>(action: () => A): Effect.Effect<A, PackageFailed> =>
    Effect.try({
      try: action,
      catch: (error) =>
        packageFailed("unreachable", `${directory} cannot be read (${causeOf(error)}). Give a directory or a git URL.`)
    })
  return reading((): Source => {
    const origin = fs.realpathSync(directory)
    return {
      origin,
      entries: entriesOf(origin),
      read: (entries) => reading(() => entries.map((entry) => readEntry(origin, entry)))
    }
  })
}
