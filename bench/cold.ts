/** A whole run of the built command line. */
import { cpSync } from "node:fs"
import type { Row } from "./measure.js"
import { atMost, race } from "./measure.js"
import { binDirectory, freshEnvironment, runProgram } from "./setting.js"

export const coldStart = async (scratch: string): Promise<Array<Row>> => {
  const environment = freshEnvironment(scratch)
  cpSync(binDirectory, `${scratch}/uncached`, { recursive: true, filter: (path) => !path.endsWith(".cache") })
  const exec = (directory: string) => () =>
    runProgram([process.execPath, `${directory}/hermes.cjs`, "exec", "--", "true"], environment)
  const { node, cached, uncached } = await race(40, {
    node: () => runProgram([process.execPath, "-e", "0"], environment),
    cached: exec(binDirectory),
    uncached: exec(`${scratch}/uncached`)
  })
  return [
    atMost({ name: "Cold `hermes exec -- true`", ours: cached, baseline: ["`node -e 0`", node], target: 5 }),
    atMost({ name: "The same without the code cache", ours: uncached, baseline: ["`node -e 0`", node] })
  ]
}
