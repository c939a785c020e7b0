/** `npm run bench [-- NAME… [FOLDER]]` prints a Markdown table. It exits 1 if a target is missed or could not be measured. */

import { spawnSync } from "node:child_process"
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

/** Set for the process of one benchmark among several. */
const isPart = "HERMES_BENCH_PART"

const scratch: string = mkdtempSync("/tmp/hermes-bench-")

const served = async <A>(
  start: () => Promise<Server<A>>,
  measure: (address: A) => Promise<Array<Row>>
): Promise<Array<Row>> => {
  const { address, stop } = await start()
  return measure(address).finally(stop)
}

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

const measure = async (name: string): Promise<void> => {
  const start = performance.now()
  try {
    for (const { name: title, measured, baseline, result, target } of (await benchmarks[name]?.()) ?? []) {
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

/** A process gets slower at spawning and at collecting garbage as it grows, so each benchmark has a new one. */
const measureApart = (name: string): void => {
  const args = [...process.execArgv, process.argv[1] ?? "", name, ...(corpus === undefined ? [] : [corpus])]
  const { status } = spawnSync(process.execPath, args, { stdio: "inherit", env: { ...process.env, [isPart]: "1" } })
  if (status !== 0) process.exitCode = 1
}

const names: ReadonlyArray<string> = chosen.length === 0 ? Object.keys(benchmarks) : chosen
const unknown: string | undefined = names.find((name) => !Object.hasOwn(benchmarks, name))
if (unknown !== undefined) {
  console.error(`There is no benchmark '${unknown}'. Choose from ${Object.keys(benchmarks).join(", ")}.`)
  process.exitCode = 2
} else {
  if (process.env[isPart] === undefined)
    console.log("| Benchmark | hermes | Baseline | Ratio | Target |\n|---|---|---|---|---|")
  for (const name of names) await (names.length === 1 ? measure(name) : measureApart(name))
}
rmSync(scratch, { recursive: true, force: true })
