/** Finding, creating and ending the sandbox at Modal. Names are unique among those that run, which settles races. */
import * as Effect from "effect/Effect"
import type { App, Image, Sandbox as Machine, SandboxCreateParams } from "modal"
import type { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Firewall } from "../../../domain/sandbox/firewall.js"
import type { ModalSpec } from "../../../domain/sandbox/modal/ModalSpec.js"
import { modalHome } from "../../../domain/sandbox/modal/ModalSpec.js"
import type { Notices } from "../../../services/Notices.js"
import { pause } from "../../os/within.js"
import type { Account } from "./account.js"
import { failed, unlessMissing } from "./failed.js"
import type { Subject } from "./ledger.js"
import { allLedgers, amend } from "./ledger.js"

/** Not Hermes Agent's app, so that neither sees the other's sandboxes. */
export const appName = "hermes-sandboxes"

export const tags = {
  installation: "hermes-installation",
  digest: "hermes-digest",
  owner: "hermes-owner",
  lifetime: "hermes-lifetime",
  createdAt: "hermes-created-at"
} as const

/** The most that Modal allows. */
const lifeSeconds: number = 24 * 3600

export const nameOf = (digest: string): string => `hermes-${digest}`

/** While a process has the sandbox open, its lease keeps it busy. So this counts only after that process died. */
export const idleSecondsOf = ({ idleSeconds }: ModalSpec): number =>
  Math.min(Math.max(Math.ceil(idleSeconds || lifeSeconds), 60), lifeSeconds)

export const findMachine = ({ account, digest }: Subject): Effect.Effect<Machine | undefined, BackendFailed> =>
  account.call("find the sandbox", ({ sandboxes }) =>
    sandboxes
      .fromName(appName, nameOf(digest))
      .then(async (machine) => ((await machine.poll()) === null ? machine : undefined))
      .catch(unlessMissing)
  )

/** With `wait`, its name is free afterwards. */
export const terminate = (account: Account, machine: Machine, wait: boolean): Effect.Effect<void, BackendFailed> =>
  account.call(
    "stop the sandbox",
    async () => void (await (wait ? machine.terminate({ wait }) : machine.terminate()).catch(unlessMissing)),
    { seconds: 20 }
  )

const buildImage = ({ spec, call }: Account, app: App, notices: Notices["Type"]): Effect.Effect<Image, BackendFailed> =>
  Effect.raceFirst(
    call(
      `build the image ${spec.image}`,
      // An entrypoint would run in place of the command that keeps the sandbox up.
      ({ images }) => images.fromRegistry(spec.image).dockerfileCommands(["ENTRYPOINT []"]).build(app),
      { seconds: 1800, fix: "Set terminal.modal_image to a public linux/amd64 image." }
    ),
    pause(3000).pipe(
      Effect.andThen(notices.inform(`Modal is building ${spec.image}. This happens once, and can take minutes.`)),
      Effect.andThen(Effect.never)
    )
  ).pipe(Effect.interruptible)

/** The profile's newest snapshot of this image, so that its files survive a change of limits. */
const restoreImage = (
  { account, installation, owner }: Subject,
  notices: Notices["Type"]
): Effect.Effect<Image | undefined, BackendFailed> =>
  Effect.gen(function* () {
    const [newest] = allLedgers(account)
      .filter((other) => other.installation === installation && other.owner === owner)
      .flatMap(({ image, snapshot }) => (image === account.spec.image && snapshot !== undefined ? [snapshot] : []))
      .sort((one, other) => other.takenAt - one.takenAt)
    if (newest === undefined) return undefined
    const image = yield* account.call("restore the snapshot", ({ images }) =>
      images.fromId(newest.imageId).catch(unlessMissing)
    )
    if (image === undefined)
      yield* notices.warn(`Modal no longer has the snapshot ${newest.imageId}. The sandbox starts without its files.`)
    return image
  })

const rulesFor = ({ domains, blocks }: Firewall): SandboxCreateParams =>
  domains.length + blocks.length === 0
    ? { blockNetwork: true }
    : { outboundDomainAllowlist: [...domains], outboundCidrAllowlist: [...blocks] }

/** `undefined` means that another process took the name first. */
const create = (subject: Subject, notices: Notices["Type"]): Effect.Effect<Machine | undefined, BackendFailed> =>
  Effect.gen(function* () {
    const { account } = subject
    const { spec, call } = account
    const isPersistent = spec.lifetime === "persistent"
    const app = yield* call("open its app", ({ apps }) => apps.fromName(appName, { createIfMissing: true }))
    const restored = isPersistent ? yield* restoreImage(subject, notices) : undefined
    const image = restored ?? (yield* buildImage(account, app, notices))
    const request = call(
      "create the sandbox",
      ({ sandboxes }) =>
        sandboxes
          .create(app, image, {
            name: nameOf(subject.digest),
            tags: {
              [tags.installation]: subject.installation,
              [tags.digest]: subject.digest,
              [tags.owner]: subject.owner,
              [tags.lifetime]: spec.lifetime,
              [tags.createdAt]: String(Date.now())
            },
            command: ["sleep", "infinity"],
            workdir: modalHome,
            timeoutMs: lifeSeconds * 1000,
            idleTimeoutMs: idleSecondsOf(spec) * 1000,
            ...(spec.firewall && rulesFor(spec.firewall)),
            ...(spec.cpus > 0 && { cpu: spec.cpus, cpuLimit: spec.cpus }),
            ...(spec.memoryMb > 0 && { memoryMiB: spec.memoryMb, memoryLimitMiB: spec.memoryMb })
          })
          .catch((error: Error) => (error.name === "AlreadyExistsError" ? undefined : Promise.reject(error))),
      { seconds: 120, fix: "Check terminal.container_cpu and terminal.container_memory." }
    )
    const unsaved = "The Modal sandbox ended before it was saved. What changed since its last snapshot is lost."
    const record = amend(subject, (ledger) =>
      Effect.as(ledger.runsFrom === undefined ? Effect.void : notices.warn(unsaved), {
        ...ledger,
        runsFrom: image.imageId
      })
    )
    // Interrupted, it could come into being after the release has looked for it.
    return yield* Effect.uninterruptible(
      Effect.tap(request, (machine) => (machine !== undefined && isPersistent ? record : Effect.void))
    )
  })

export const ensureMachine = (subject: Subject, notices: Notices["Type"]): Effect.Effect<Machine, BackendFailed> =>
  Effect.gen(function* () {
    for (let turn = 0; turn < 8; turn++) {
      const machine = (yield* findMachine(subject)) ?? (yield* create(subject, notices))
      if (machine !== undefined) return machine
      yield* pause(turn * 250)
    }
    return yield* failed(`a sandbox that is ending still has the name ${nameOf(subject.digest)}. Try again.`)
  })
