/** `hermes` in memory, for the tests of a program that uses it. It reads no file, starts no process and dials nobody. */

import * as LanguageModel from "@effect/ai/LanguageModel"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import type { Verdict } from "./domain/approvals/Verdict.js"
import { BrowserFailed } from "./domain/browser/BrowserAction.js"
import { failedWith } from "./domain/files/errors.js"
import { ServerFailed } from "./domain/mcp/RemoteTool.js"
import type { Texts } from "./domain/policy/fromTexts.js"
import { imaginedEnvironment, imaginedHost, managedFrom } from "./domain/policy/fromTexts.js"
import { PreviewUnavailable } from "./domain/sandbox/preview/Preview.js"
import { WebFailed } from "./domain/web/errors.js"
import { webPolicy } from "./domain/web/judgeUrl.js"
import { webRules } from "./domain/web/WebPolicy.js"
import * as GrantsMemory from "./layers/approvals/GrantsMemory.js"
import * as ProfilesMemory from "./layers/memory/ProfilesMemory.js"
import type { Execution, Reply } from "./layers/memory/SandboxPoolScripted.js"
import * as SandboxPoolScripted from "./layers/memory/SandboxPoolScripted.js"
import type { Hermes } from "./layers/Node.js"
import * as NoticesLog from "./layers/stdio/NoticesLog.js"
import { Models } from "./services/agent/Models.js"
import { Grants } from "./services/approvals/Grants.js"
import { Browsers } from "./services/browser/Browsers.js"
import { ManagedScope } from "./services/config/ManagedScope.js"
import { ProfileConfig } from "./services/config/ProfileConfig.js"
import { HostDisk } from "./services/files/Disk.js"
import { HookHost } from "./services/hooks/HookHost.js"
import { Launch } from "./services/Launch.js"
import { ToolServers } from "./services/mcp/ToolServers.js"
import { Notices } from "./services/Notices.js"
import { Previews } from "./services/preview/Previews.js"
import { Profiles } from "./services/profile/Profiles.js"
import { SandboxPool } from "./services/sandbox/SandboxPool.js"
import { WebClient } from "./services/web/WebClient.js"

export type { Execution, Reply }

export interface InMemoryOptions {
  /** The text of each profile's files. `default` always exists. */
  readonly profiles?: Readonly<Record<string, Texts>>
  readonly managed?: Texts
  /** Stands in for each command that may run. Default: it prints nothing, and succeeds. */
  readonly respond?: (execution: Execution) => Reply
}

export interface Ruling {
  readonly profile: string
  readonly command: string
  readonly verdict: Verdict
  readonly allowed: boolean
  /** As the audit log's `decided_by`. */
  readonly by: string
}

export interface InMemory {
  /** Takes the place of `layer()`. */
  readonly layer: Layer.Layer<Hermes>
  /** Both fill as the program runs. */
  readonly executions: ReadonlyArray<Execution>
  readonly decisions: ReadonlyArray<Ruling>
}

/** Smart mode's model leaves every question to the approver. */
const undecidedModel = LanguageModel.make({
  generateText: () => Effect.succeed([{ type: "text", text: "ESCALATE" }]),
  streamText: () => Stream.empty
}).pipe(Effect.map((model) => ({ ...model, streamReply: () => Effect.dieMessage("No agent runs in memory.") })))

const noFiles = (): Effect.Effect<never, ReturnType<typeof failedWith>> => failedWith("memory", "holds no files.")

const noNetwork = (): Effect.Effect<never, WebFailed> =>
  new WebFailed({ fault: "no answer", reason: "There is no network in memory." })

export const inMemory = ({ profiles = {}, managed, respond }: InMemoryOptions = {}): InMemory => {
  const executions: Array<Execution> = []
  const decisions: Array<Ruling> = []
  const pins = managedFrom(managed)
  const layer = Layer.mergeAll(
    Layer.sync(Notices, NoticesLog.make),
    Layer.sync(Grants, GrantsMemory.make),
    Layer.succeed(Launch, {
      host: imaginedHost,
      environment: imaginedEnvironment,
      profile: undefined,
      overlay: [],
      flags: [],
      systemDirectory: pins.directory,
      startedAt: 0
    }),
    Layer.succeed(ManagedScope, { read: Effect.succeed(pins), writable: Effect.succeed([]) }),
    Layer.succeed(
      Profiles,
      ProfilesMemory.make(profiles, pins, (profile, { command, verdict, allowed, decided_by }) =>
        decisions.push({ profile, command, verdict, allowed, by: decided_by })
      )
    ),
    Layer.succeed(
      SandboxPool,
      SandboxPoolScripted.make((execution) => {
        executions.push(execution)
        return respond?.(execution) ?? {}
      })
    ),
    Layer.succeed(Previews, {
      covers: () => Effect.succeed(false),
      run: () => new PreviewUnavailable({ reason: "there is no project in memory." })
    }),
    Layer.succeed(HookHost, {
      run: () => Effect.succeed({ failure: "cannot be started in memory" }),
      isListed: () => Effect.succeed(false),
      list: () => Effect.void
    }),
    Layer.succeed(HostDisk, {
      survey: noFiles,
      read: () => noFiles,
      write: noFiles,
      readMany: noFiles,
      writeMany: noFiles,
      makeDirectory: noFiles,
      list: noFiles,
      platform: "linux",
      entries: () => Effect.succeed([]),
      trim: () => Effect.void
    }),
    Layer.succeed(WebClient, {
      policy: Effect.flatMap(ProfileConfig, ({ resolution }) =>
        Effect.map(resolution, (now) => webPolicy(webRules(now, []), (host) => host))
      ),
      resolve: () => Effect.succeed([]),
      usesProxy: () => Effect.succeed(false),
      send: noNetwork,
      read: noNetwork
    }),
    Layer.succeed(ToolServers, {
      connect: (_, { name }) => new ServerFailed({ server: name, reason: "no server runs in memory." }),
      keepOnly: () => Effect.void
    }),
    Layer.succeed(Browsers, {
      find: () => Effect.succeed(undefined),
      lookups: Effect.dieMessage("There is no browser in memory."),
      hold: () => Effect.void,
      act: () => new BrowserFailed({ reason: "There is no browser in memory." }),
      end: () => Effect.void
    }),
    Layer.succeed(Models, { open: () => undecidedModel })
  )
  return { layer: Layer.fresh(layer), executions, decisions }
}
