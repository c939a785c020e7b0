/** `npm run bench [-- NAME… [FOLDER]]` prints a Markdown table. It exits 1 if a target is missed or could not be measured. */

import { existsSync, mkdtempSync, rmSync } from "node:fs"
import type { Server } from "../test/support/servers.js"
import { dockerVariables, sshVariables, startDocker, startSshd } from "../test/support/servers.js"
import { approvals } from "./approvals.js"
import { checkpoints } from "./checkpoints.js"
import { coldStart } from "./cold.js"
import { gateway } from "./gateway.js"
import { guard } from "./guard.js"
import { installSize } from "./install.js"
import { limits } from "./limits.js"
import type { Row } from "./measure.js"
import { bigOutput } from "./memory.js"
import { networkBubblewrap, networkDocker } from "./network.js"
import { wholeRun } from "./run.js"
import { transferDocker, transferSsh } from "./transfer.js"
import { warmBubblewrap, warmDocker, warmLocal, warmSsh } from "./warm.js"

/** A folder among the arguments holds the real agent runs. */
const corpus: string | undefined = process.argv.slice(2).find((word) => existsSync(`${word}/agent-runs.jsonl`))

const chosen: ReadonlyArray<string> = process.argv.slice(2).filter((word) => word !== corpus)

const scratch: string = mkdtempSync("/tmp/hermes-bench-")

const served = async <A>(
  start: () => Promise<Server<A>>,
  measure: (address: A) => Promise<Array<Row>>
): Promise<Array<Row>> => {
  const { address, stop } = await start()
  return measure(address).finally(stop)
}

/** Those that time a spawn come first, since a spawn gets slower as this process grows. */
const benchmarks: Readonly<Record<string, () => Promise<Array<Row>>>> = {
  cold: () => coldStart(scratch),
  guard: () => guard(scratch),
  local: async () => [...(await warmLocal(scratch)), ...(await bigOutput(scratch, "local", {}))],
  bubblewrap: () => warmBubblewrap(scratch),
  docker: () =>
    served(startDocker, async (docker) => [
      ...(await warmDocker(scratch, docker)),
      ...(await bigOutput(scratch, "Docker", dockerVariables(docker)))
    ]),
  ssh: () =>
    served(startSshd, async (sshd) => [
      ...(await warmSsh(scratch, sshd)),
      ...(await bigOutput(scratch, "SSH", sshVariables(sshd)))
    ]),
  approvals: () => approvals(scratch, corpus),
  checkpoints: () => checkpoints(scratch),
  run: () => wholeRun(scratch),
  network: async () => [
    ...(await networkBubblewrap(scratch)),
    ...(await served(startDocker, (docker) => networkDocker(scratch, docker)))
  ],
  gateway: () => gateway(scratch),
  install: () => installSize(scratch),
  limits: () => limits(scratch),
  transfer: async () => [
    ...(await served(startDocker, (docker) => transferDocker(scratch, docker))),
    ...(await served(startSshd, (sshd) => transferSsh(scratch, sshd)))
  ]
}

console.log("| Benchmark | hermes | Baseline | Ratio | Target |\n|---|---|---|---|---|")
for (const [name, run] of Object.entries(benchmarks).filter(([name]) => chosen.length === 0 || chosen.includes(name))) {
  const start = performance.now()
  try {
    for (const { name: title, measured, baseline, result, target } of await run()) {
      const verdict = target === undefined ? "" : `${target.text}: ${target.met ? "met" : "MISSED"}`
      console.log(`| ${title} | ${measured} | ${baseline} | ${result} | ${verdict} |`)
      if (target?.met === false) process.exitCode = 1
    }
  } catch (error) {
    console.error(`NOT MEASURED: ${name}: ${String(error)}`)
    process.exitCode = 1
  }
  console.error(`${name} took ${((performance.now() - start) / 1000).toFixed(0)} s.`)
}
rmSync(scratch, { recursive: true, force: true })
