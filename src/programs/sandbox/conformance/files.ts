import * as Effect from "effect/Effect"
import { landmarksOf } from "../../../domain/files/protectedPlaces.js"
import type { Found } from "../../../domain/files/Survey.js"
import { candidatesScript } from "../../../domain/files/searchScripts.js"
import { fromLatin1, toLatin1 } from "../../../domain/text/bytes.js"
import { TerminalScope } from "../../../services/terminal/TerminalScope.js"
import { bytesOf } from "../../files/bytesOf.js"
import type { SandboxDisk } from "../../files/sandboxDisk.js"
import { sandboxDisk } from "../../files/sandboxDisk.js"
import type { ConformanceCheck, Probe } from "./probes.js"
import { failureOf, noise, prints, same, sh } from "./probes.js"

const withDisk = (use: (disk: SandboxDisk, find: (path: string) => Probe<Found>) => Probe): Probe =>
  Effect.gen(function* () {
    const policy = yield* (yield* TerminalScope).policy
    const disk = yield* sandboxDisk(policy)
    yield* use(disk, (path) =>
      Effect.map(disk.survey([path], landmarksOf(policy.files)), ({ found }) => found[0] as Found)
    )
  })

const contentOf = (disk: SandboxDisk, file: Found): Probe<string> => Effect.map(bytesOf(disk.read(file)), toLatin1)

export const fileChecks: ReadonlyArray<ConformanceCheck> = [
  {
    name: "writes, reads and finds files of any name and content, and keeps their mode",
    run: withDisk((disk, find) =>
      Effect.gen(function* () {
        const path = `new dir/it's "é"`
        for (const data of [noise(300), noise(400_000), "line 42\n"]) {
          yield* disk.write(yield* find(path), {
            size: data.length,
            mode: 0o700,
            pour: (take) => take(fromLatin1(data))
          })
          yield* same("The file", yield* contentOf(disk, yield* find(path)), data)
        }
        yield* same("Its mode", (yield* find(path)).mode, 0o700)
        const here = yield* find(".")
        yield* same("The listing", yield* disk.list(here), ["new dir", path])
        const search = candidatesScript(here, { pattern: "(?i)^LINE \\d+$", globs: ["new dir/*"] })
        yield* same("The search", yield* disk.ask(".", "searched", search, 30), `./new dir/it's "\xc3\xa9"\n`)
      })
    )
  },
  {
    name: "uses no file that was swapped for a link after it was checked",
    run: withDisk((disk, find) =>
      Effect.gen(function* () {
        yield* sh("mkdir checked other; echo a >checked/file; echo b >other/file")
        const [file, fresh] = [yield* find("checked/file"), yield* find("checked/new")]
        yield* sh("mv checked old; ln -s other checked")
        yield* same("The read", yield* failureOf(contentOf(disk, file)), "FileFailed")
        yield* same(
          "The write",
          yield* failureOf(disk.write(fresh, { size: 0, pour: () => Effect.void })),
          "FileFailed"
        )
        yield* prints("ls -A other", "file\n")
      })
    )
  }
]
