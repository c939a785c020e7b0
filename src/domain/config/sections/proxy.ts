import * as kinds from "../kinds.js"
import { networkEntries } from "./network.js"
import { setting } from "./Setting.js"

/** Hermes Agent's keys. `proxyKeys.ts` turns them into `network.*`. */
export const proxySettings = {
  "proxy.enabled": setting(kinds.flag, {
    default: false,
    help: "Where a backend can enforce it: `network.mode: allowlist`, with model providers' hosts and their keys as placeholders."
  }),
  "proxy.extra_allowed_hosts": setting(kinds.textOrTexts, {
    default: [],
    help: "More hosts that `proxy.enabled` allows. Here `*.example.com` also covers `example.com`."
  }),
  "proxy.upstream_deny_cidrs": setting(networkEntries, {
    grows: true,
    help: "Addresses that `proxy.enabled` denies. Unset means that its host names may lead only to public addresses."
  })
}
