/** Puts the process-wide services together, for the command line and the library alike. */

import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { Models } from "../services/agent/Models.js"
import { Grants } from "../services/approvals/Grants.js"
import { Browsers } from "../services/browser/Browsers.js"
import { ManagedScope } from "../services/config/ManagedScope.js"
import { HostDisk } from "../services/files/Disk.js"
import { HookHost } from "../services/hooks/HookHost.js"
import { Launch } from "../services/Launch.js"
import { ToolServers } from "../services/mcp/ToolServers.js"
import { Notices } from "../services/Notices.js"
import { Previews } from "../services/preview/Previews.js"
import { Profiles } from "../services/profile/Profiles.js"
import type { Backends } from "../services/sandbox/Backends.js"
import { SandboxPool } from "../services/sandbox/SandboxPool.js"
import { WebClient } from "../services/web/WebClient.js"
import { models } from "./agent/ModelsHttp.js"
import * as GrantsMemory from "./approvals/GrantsMemory.js"
import * as BrowsersChromium from "./browser/BrowsersChromium.js"
import * as ManagedScopeFiles from "./config/ManagedScopeFiles.js"
import * as HostDiskNode from "./files/HostDiskNode.js"
import { hookHost } from "./hooks/HookHostNode.js"
import type { LaunchOptions } from "./LaunchProcess.js"
import * as LaunchProcess from "./LaunchProcess.js"
import * as ToolServersSdk from "./mcp/ToolServersSdk.js"
import * as PreviewsOverlay from "./preview/PreviewsOverlay.js"
import * as ProfilesFiles from "./profile/ProfilesFiles.js"
import * as BackendsBuiltIn from "./sandbox/BackendsBuiltIn.js"
import { secretReader } from "./secrets/secretReader.js"
import * as NoticesLog from "./stdio/NoticesLog.js"
import * as SandboxPoolWarm from "./terminal/SandboxPoolWarm.js"
import type { Network } from "./web/Network.js"
import * as WebClientNode from "./web/WebClientNode.js"

/** The services that live as long as the process. */
export type Hermes =
  | Launch
  | Notices
  | ManagedScope
  | Profiles
  | SandboxPool
  | Previews
  | Grants
  | Models
  | ToolServers
  | HookHost
  | HostDisk
  | WebClient
  | Browsers

/** Stand-ins for tests. */
export interface Replacements {
  readonly backends?: Backends["Type"] | undefined
  readonly network?: Network | undefined
}

/** They are made by plain calls. As a layer each, they would cost ten times the work of running a command. */
export const assemble = (
  launch: Launch["Type"],
  notices: Notices["Type"],
  { backends = BackendsBuiltIn.make(launch, notices), network }: Replacements = {}
): Effect.Effect<Context.Context<Hermes>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const managedScope = ManagedScopeFiles.make(launch)
    return Context.make(Launch, launch).pipe(
      Context.add(Notices, notices),
      Context.add(ManagedScope, managedScope),
      Context.add(Profiles, ProfilesFiles.make({ launch, managedScope, notices, secretReader })),
      Context.add(Grants, GrantsMemory.make()),
      Context.add(Models, models),
      Context.add(HookHost, hookHost),
      Context.add(HostDisk, HostDiskNode.make(launch)),
      Context.add(Previews, PreviewsOverlay.make(notices)),
      Context.add(WebClient, WebClientNode.make(launch, notices, network)),
      Context.add(SandboxPool, yield* SandboxPoolWarm.make(backends, notices, network)),
      Context.add(ToolServers, yield* ToolServersSdk.make),
      Context.add(Browsers, yield* BrowsersChromium.make(launch, notices, network))
    )
  }).pipe(Effect.parallelFinalizers)

/** Closing the layer ends every session and its processes, and leaves persistent containers in place. */
export const layer = (options: LaunchOptions = {}): Layer.Layer<Hermes> =>
  Layer.scopedContext(Effect.suspend(() => assemble(LaunchProcess.capture(options), NoticesLog.make())))
