/** A whole run of the built command line. */

import { cpSync } from "node:fs"
import type { Row } from "./measure.js"
import { atMost, race } from "./measure.js"
import { realHome } from "./realHome.js"
import type { Environment } from "./setting.js"
import { binDirectory, freshEnvironment, runProgram } from "./setting.js"

export const coldStart = async (scratch: string): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch)
  cpSync(binDirectory, `${scratch}/uncached`, { recursive: true, filter: (path) => !path.endsWith(".cache") })
  const exec = (directory: string, env: Environment) => () =>
    runProgram([process.execPath, `${directory}/hermes.cjs`, "exec", "--", "true"], env)
  const { node, cached, real, uncached } = await race(30, {
    node: () => runProgram([process.execPath, "-e", "0"], environment),
    cached: exec(binDirectory, environment),
    real: exec(binDirectory, realHome(scratch)),
    uncached: exec(`${scratch}/uncached`, environment)
  })
  return [
    atMost({ name: "Cold `hermes exec -- true`", ours: cached, baseline: ["`node -e 0`", node] }),
    atMost({ name: "The same with a real home's config", ours: real, baseline: ["`node -e 0`", node], target: 3 }),
    atMost({ name: "With no config and no code cache", ours: uncached, baseline: ["`node -e 0`", node] })
  ]
}
