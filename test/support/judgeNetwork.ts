import { toDestination } from "../../src/domain/network/Destination.js"
import { destinationRules } from "../../src/domain/network/destinationRules.js"
import { judge, noApprovals } from "../../src/domain/policy/judge.js"
import { webRules } from "../../src/domain/web/WebPolicy.js"
import { resolveFrom } from "./resolution.js"

/** The verdicts of a bubblewrap profile with these settings. */
export const judgeWith = (config, { managed, ...files } = {}) => {
  const { policy, resolution } = resolveFrom({
    config: JSON.stringify({ terminal: { backend: "bubblewrap" }, ...config }),
    managedConfig: managed && JSON.stringify(managed),
    ...files
  })
  const rules = { ...policy, destinations: destinationRules(policy.network, webRules(resolution, [])) }
  return (host, port = 443, addresses = undefined, session = {}) => {
    const action = { kind: "destination", command: "", to: { ...toDestination(host, port), addresses } }
    const { verdict, by, concerns } = judge(action, rules, { on: "sandbox" }, { ...noApprovals, ...session })
    return { verdict, by, ...concerns[0] }
  }
}
