/** What a gateway needs beside the services of every process. */
import * as Layer from "effect/Layer"
import type { GatewayHomes } from "../../services/gateway/GatewayHomes.js"
import type { GatewayHooks } from "../../services/gateway/GatewayHooks.js"
import type { GatewayLog } from "../../services/gateway/GatewayLog.js"
import type { Listeners } from "../../services/gateway/Listeners.js"
import type { MessageStore } from "../../services/gateway/MessageStore.js"
import type { Outbox } from "../../services/gateway/Outbox.js"
import type { Pairings } from "../../services/gateway/Pairings.js"
import type { Platforms } from "../../services/gateway/Platforms.js"
import type { Hermes } from "../Node.js"
import * as GatewayHomesFiles from "./GatewayHomesFiles.js"
import * as GatewayHooksThreads from "./GatewayHooksThreads.js"
import * as GatewayLogFile from "./GatewayLogFile.js"
import * as ListenersNode from "./ListenersNode.js"
import * as MessageStoreSqlite from "./MessageStoreSqlite.js"
import * as OutboxBots from "./OutboxBots.js"
import * as PairingsFiles from "./PairingsFiles.js"
import * as PlatformsBuiltIn from "./PlatformsBuiltIn.js"

type Provided = GatewayHomes | GatewayHooks | GatewayLog | Listeners | MessageStore | Outbox | Pairings | Platforms

export const layerOn = (
  platforms: Layer.Layer<Platforms, never, Hermes> = PlatformsBuiltIn.layer
): Layer.Layer<Provided, never, Hermes> =>
  Layer.mergeAll(
    GatewayHomesFiles.layer,
    Layer.provideMerge(GatewayHooksThreads.layer, GatewayLogFile.layer),
    Layer.provideMerge(OutboxBots.onPlatforms, platforms),
    ListenersNode.layer,
    MessageStoreSqlite.layer,
    PairingsFiles.layer
  )
