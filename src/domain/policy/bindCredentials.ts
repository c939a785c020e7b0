import * as Redacted from "effect/Redacted"
import type { BoundCredential } from "../network/BoundCredential.js"
import type { TerminalPolicy } from "./TerminalPolicy.js"

/**
 * Gives commands a placeholder for each, and the proxy its value. It can be applied again, for credentials that are one
 * sandbox's alone. It allows no host: that takes a layer in `network.allow`.
 */
export const bindCredentials = (policy: TerminalPolicy, added: ReadonlyArray<BoundCredential>): TerminalPolicy => {
  if (added.length === 0) return policy
  const placeholders = new Map(added.map(({ name, placeholder }) => [name, Redacted.make(placeholder)]))
  const holdsValue = (text: string): boolean => added.some(({ value }) => text.includes(Redacted.value(value)))
  const kept = [...policy.environment].filter(([, value]) => !holdsValue(Redacted.value(value)))
  const others = policy.network.credentials.filter(({ name }) => !placeholders.has(name))
  return {
    ...policy,
    // In a shared container, another profile's commands could reach this one's proxy.
    owner: policy.profile,
    environment: new Map([...kept, ...placeholders]),
    granted: [...new Set([...policy.granted, ...placeholders.keys()])],
    forSkills: {
      ...policy.forSkills,
      variable: (name) => {
        const value = placeholders.get(name)
        const offer = value === undefined ? policy.forSkills.variable(name) : ({ state: "granted", value } as const)
        return offer.state === "granted" && holdsValue(Redacted.value(offer.value))
          ? { state: "refused", reason: `${name} is not passed to commands: it holds a secret that is bound to hosts.` }
          : offer
      }
    },
    network: { ...policy.network, credentials: [...others, ...added] }
  }
}
