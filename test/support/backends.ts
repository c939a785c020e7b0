import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { openLocal } from "../../src/layers/sandbox/local/BackendLocal.js"
import { Backends } from "../../src/services/sandbox/Backends.js"
import { dockerVariables, sshVariables } from "./servers.js"
import { bubblewrap, docker, sshd } from "./world.js"

/** Each real backend, with the variables that choose it. No variables means that its server could not start. */
export const realBackends = [
  { name: "local", variables: {} },
  { name: "bubblewrap", variables: bubblewrap },
  { name: "docker", variables: docker && { ...dockerVariables(docker), TERMINAL_DOCKER_NETWORK: "true" } },
  { name: "ssh", variables: sshd && sshVariables(sshd) }
]

/**
 * Records which sandbox each process is asked of, and then starts it on this machine, with that sandbox's spec in
 * the variable SANDBOX. For tests of the policy, where nothing may be dialled.
 */
export const recordingBackends = () => {
  const opened = []
  const backends = Layer.succeed(Backends, {
    open: (spec, key) =>
      Effect.gen(function* () {
        const local = yield* openLocal({ backend: "local", path: process.env.PATH })
        const record = { spec, identity: JSON.stringify([key, spec]), isClosed: false }
        opened.push(record)
        yield* Effect.addFinalizer(() => Effect.sync(() => Object.assign(record, { isClosed: true })))
        return { spawn: (argv) => local.spawn(["env", `SANDBOX=${JSON.stringify(spec)}`, ...argv]) }
      })
  })
  return { opened, backends }
}

/** The local backend, with a change to the shell text that it is sent. The change must keep the text's length. */
export const editedShells = (edit) =>
  Layer.succeed(Backends, {
    open: (spec) =>
      Effect.map(openLocal(spec), (local) => ({
        spawn: (argv) =>
          Effect.map(local.spawn(argv), (shell) => ({
            ...shell,
            write: (data) => shell.write(Buffer.from(edit(Buffer.from(data).toString())))
          }))
      }))
  })
