/** Sets out a file and a loopback listener for `hermes policy --verify`, until the scope closes. */
import { once } from "node:events"
import * as fs from "node:fs"
import type { AddressInfo } from "node:net"
import { createServer } from "node:net"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { WriteFailed } from "../../domain/config/errors.js"
import { homeSecrets } from "../../domain/host/secretFiles.js"
import type { ProbeTargets } from "../../domain/policy/probes.js"
import { attempt } from "../os/attempt.js"
import { newDraft } from "../os/drafts.js"
import { randomHex } from "../os/random.js"
import { writing } from "../os/replaceFile.js"

const holdsSomething = (path: string): boolean =>
  attempt(() => (fs.statSync(path).isDirectory() ? fs.readdirSync(path).length : fs.statSync(path).size) > 0) === true

export const probeTargets = (
  profileDirectory: string,
  home: string,
  hidden: ReadonlyArray<string>
): Effect.Effect<ProbeTargets, WriteFailed, Scope.Scope> =>
  Effect.gen(function* () {
    const greeting = randomHex(16)
    const canary = yield* Effect.acquireRelease(
      writing(profileDirectory, () => {
        fs.mkdirSync(profileDirectory, { recursive: true, mode: 0o700 })
        const path = newDraft(`${profileDirectory}/probe`)
        fs.writeFileSync(path, greeting)
        return path
      }),
      (path) => Effect.sync(() => fs.rmSync(path, { force: true }))
    )
    const server = yield* Effect.acquireRelease(
      Effect.sync(() => createServer((socket) => socket.on("error", () => {}).end(`${greeting}\n`))),
      (open) => Effect.sync(() => open.close())
    )
    yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
    const stores = [...homeSecrets.map((name) => `${home}/${name}`), ...hidden].filter(holdsSomething)
    return { canary, port: (server.address() as AddressInfo).port, greeting, home, stores }
  })
