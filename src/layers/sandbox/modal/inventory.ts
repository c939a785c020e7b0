import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Sandbox as Machine } from "modal"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { ModalSpec } from "../../../domain/sandbox/modal/ModalSpec.js"
import type { SandboxRecord } from "../../../domain/sandbox/SandboxRecord.js"
import type { Inventory } from "../../../services/sandbox/Backends.js"
import type { Account } from "./account.js"
import { connect } from "./account.js"
import { unlessMissing } from "./failed.js"
import type { Ledger, Subject } from "./ledger.js"
import { allLedgers, amend } from "./ledger.js"
import { appName, nameOf, tags, terminate } from "./machine.js"
import { deleteSuperseded, saveAndStop } from "./snapshots.js"

interface Tagged {
  readonly machine: Machine
  readonly labels: Readonly<Record<string, string>>
}

const running = ({ call }: Account, wanted: Record<string, string>): Effect.Effect<Array<Tagged>, BackendFailed> =>
  call("list the sandboxes", async ({ apps, sandboxes }) => {
    const app = await apps.fromName(appName).catch(unlessMissing)
    const machines: Array<Machine> = []
    if (app !== undefined)
      for await (const one of sandboxes.list({ appId: app.appId, tags: wanted })) machines.push(one)
    const labelled = await Promise.all(machines.map((machine) => machine.getTags().catch(unlessMissing)))
    return machines.flatMap((machine, index) => (labelled[index] ? [{ machine, labels: labelled[index] }] : []))
  })

const asRunning = ({ labels }: Tagged, ledgers: ReadonlyArray<Ledger>): SandboxRecord => {
  const digest = labels[tags.digest] ?? ""
  return {
    backend: "modal",
    id: nameOf(digest),
    digest,
    owner: labels[tags.owner] ?? "",
    state: "running",
    persistent: labels[tags.lifetime] === "persistent",
    image: ledgers.find((ledger) => ledger.digest === digest)?.image,
    createdAt: Number(labels[tags.createdAt]) || undefined
  }
}

const asStopped = ({ digest, owner, image, snapshot }: Ledger): SandboxRecord => ({
  backend: "modal",
  id: nameOf(digest),
  digest,
  owner,
  state: "stopped",
  persistent: true,
  image,
  createdAt: snapshot?.takenAt
})

export const inventory = (
  spec: ModalSpec,
  installation: string
): Effect.Effect<Inventory, BackendFailed, Scope.Scope> =>
  Effect.map(connect(spec), (account) => {
    const ours = { [tags.installation]: installation }
    const ledgers = (): Array<Ledger> => allLedgers(account).filter((ledger) => ledger.installation === installation)
    const subjectOf = ({ digest, owner }: SandboxRecord): Subject => ({ account, digest, installation, owner })
    const machinesOf = ({ digest }: SandboxRecord): Effect.Effect<Array<Tagged>, BackendFailed> =>
      running(account, { ...ours, [tags.digest]: digest })
    return {
      list: Effect.map(running(account, ours), (machines) => {
        const known = ledgers()
        const up = machines.map((machine) => asRunning(machine, known))
        return [...up, ...known.filter(({ digest }) => !up.some((record) => record.digest === digest)).map(asStopped)]
      }),
      stop: (record) =>
        Effect.gen(function* () {
          for (const { machine, labels } of yield* machinesOf(record)) {
            if (labels[tags.lifetime] !== "persistent") yield* terminate(account, machine, true)
            else yield* saveAndStop(subjectOf(record), machine, yield* amend(subjectOf(record), (ledger) => ledger))
          }
        }),
      remove: (record) =>
        Effect.gen(function* () {
          for (const { machine } of yield* machinesOf(record)) yield* terminate(account, machine, true)
          if (!ledgers().some(({ digest }) => digest === record.digest)) return
          const emptied = yield* amend(subjectOf(record), ({ snapshot, runsFrom: _, ...ledger }) => ({
            ...ledger,
            users: [],
            superseded: [...ledger.superseded, ...(snapshot ? [snapshot.imageId] : [])]
          }))
          yield* deleteSuperseded(subjectOf(record), emptied)
        })
    }
  })
