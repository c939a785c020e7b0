/** Puts the process-wide services together, for the command line and the library alike. */

import * as Layer from "effect/Layer"
import type { Models } from "../services/agent/Models.js"
import type { Grants } from "../services/approvals/Grants.js"
import type { Browsers } from "../services/browser/Browsers.js"
import type { ManagedScope } from "../services/config/ManagedScope.js"
import type { HostDisk } from "../services/files/Disk.js"
import type { HookHost } from "../services/hooks/HookHost.js"
import type { Launch } from "../services/Launch.js"
import type { ToolServers } from "../services/mcp/ToolServers.js"
import type { Notices } from "../services/Notices.js"
import type { Previews } from "../services/preview/Previews.js"
import type { Profiles } from "../services/profile/Profiles.js"
import type { Backends } from "../services/sandbox/Backends.js"
import type { SandboxPool } from "../services/sandbox/SandboxPool.js"
import type { WebClient } from "../services/web/WebClient.js"
import * as ModelsHttp from "./agent/ModelsHttp.js"
import * as GrantsMemory from "./approvals/GrantsMemory.js"
import * as BrowsersChromium from "./browser/BrowsersChromium.js"
import * as ManagedScopeFiles from "./config/ManagedScopeFiles.js"
import * as HostDiskNode from "./files/HostDiskNode.js"
import * as HookHostNode from "./hooks/HookHostNode.js"
import type { LaunchOptions } from "./LaunchProcess.js"
import * as LaunchProcess from "./LaunchProcess.js"
import * as ToolServersSdk from "./mcp/ToolServersSdk.js"
import * as PreviewsOverlay from "./preview/PreviewsOverlay.js"
import * as ProfilesFiles from "./profile/ProfilesFiles.js"
import * as BackendsBuiltIn from "./sandbox/BackendsBuiltIn.js"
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

export const assemble = <R>(
  base: Layer.Layer<Launch | Notices, never, R>,
  backends: Layer.Layer<Backends, never, Launch | Notices> = BackendsBuiltIn.layer,
  network?: Network
): Layer.Layer<Hermes, never, R> =>
  Layer.mergeAll(
    GrantsMemory.layer,
    ModelsHttp.layer,
    ToolServersSdk.layer,
    HookHostNode.layer,
    PreviewsOverlay.layer,
    HostDiskNode.layer,
    WebClientNode.layer(network),
    BrowsersChromium.layer(network),
    Layer.provideMerge(ProfilesFiles.layer, ManagedScopeFiles.layer),
    Layer.provide(SandboxPoolWarm.layerOn(network), backends)
  ).pipe(
    Layer.provideMerge(base),
    // Layers are memoised by reference, and two instances with different options must share nothing.
    Layer.fresh
  )

/** Closing the layer ends every session and its processes, and leaves persistent containers in place. */
export const layer = (options: LaunchOptions = {}): Layer.Layer<Hermes> =>
  assemble(Layer.merge(LaunchProcess.layer(options), NoticesLog.layer))
