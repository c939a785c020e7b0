import * as Effect from "effect/Effect"
import type { Launch } from "../../services/Launch.js"
import type { Notices } from "../../services/Notices.js"
import type { WebClient } from "../../services/web/WebClient.js"
import type { Network } from "./Network.js"

/** The client and the HTML parser are loaded by the first call. `network` takes the place of the machine's. */
export const make = ({ host }: Launch["Type"], notices: Notices["Type"], network?: Network): WebClient["Type"] => {
  let loading: Promise<WebClient["Type"]> | undefined
  const client = Effect.promise(() => {
    loading ??= import("./openWebClient.js").then(({ openWebClient }) => openWebClient(host.home, notices, network))
    return loading
  })
  return {
    policy: Effect.flatMap(client, ({ policy }) => policy),
    resolve: (url) => Effect.flatMap(client, ({ resolve }) => resolve(url)),
    usesProxy: (url) => Effect.flatMap(client, ({ usesProxy }) => usesProxy(url)),
    send: (request, addresses) => Effect.flatMap(client, ({ send }) => send(request, addresses)),
    read: (response) => Effect.flatMap(client, ({ read }) => read(response))
  }
}
