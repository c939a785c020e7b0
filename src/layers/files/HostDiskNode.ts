import * as Effect from "effect/Effect"
import type { HostDisk } from "../../services/files/Disk.js"
import type { Launch } from "../../services/Launch.js"

const files = Effect.promise(() => import("./hostFiles.js"))

/** The code behind it loads on first use. */
export const make = ({ host }: Launch["Type"]): HostDisk["Type"] => ({
  survey: (paths, landmarks) =>
    Effect.promise(async () => (await import("./surveyHost.js")).surveyHost(host, paths, landmarks)),
  read: (file) => (take) => Effect.flatMap(files, ({ read }) => read(file)(take)),
  write: (target, content) => Effect.flatMap(files, ({ write }) => write(target, content)),
  readMany: (many) => Effect.map(files, ({ readMany }) => readMany(many)),
  writeMany: (many) => Effect.flatMap(files, ({ writeMany }) => writeMany(many)),
  makeDirectory: (target, isPrivate) => Effect.flatMap(files, ({ makeDirectory }) => makeDirectory(target, isPrivate)),
  list: (directory) => Effect.flatMap(files, ({ list }) => list(directory)),
  platform: process.platform,
  entries: (directory) => Effect.flatMap(files, ({ entries }) => entries(directory)),
  trim: (directory, bounds) => Effect.flatMap(files, ({ trim }) => trim(directory, bounds))
})
