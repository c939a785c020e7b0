import Docker from "dockerode"
import { dockerVariables } from "./servers.js"
import { docker, makeWorld } from "./world.js"

export const engine = () => new Docker({ socketPath: docker.socketPath, host: undefined, protocol: "http" })

/** A world whose profile is on the private engine, with these `terminal` settings. */
export const onDocker = (terminal = {}, files = {}) => {
  const world = makeWorld({ "hermes/config.yaml": JSON.stringify({ terminal }), ...files }, dockerVariables(docker))
  const out = async (command, ...flags) => (await world.hermes("exec", ...flags, "--", command)).stdout.trim()
  return {
    ...world,
    out,
    inspect: async () =>
      engine()
        .getContainer(await out("hostname"))
        .inspect()
  }
}
