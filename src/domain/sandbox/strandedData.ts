/** A closed key that said where a profile's data is. Running on its default would look as if that data were gone. */

import * as Redacted from "effect/Redacted"
import { backendConfig } from "../config/backendNames.js"
import { placeOf } from "../config/ConfigLayer.js"
import { describeClosure } from "../config/closedKeys.js"
import type { Problem } from "../config/files/Problem.js"
import { lostLeaves } from "../config/ignored.js"
import type { PolicyInput } from "../terminal/PolicyInput.js"
import { hostPath } from "../terminal/PolicyInput.js"
import { quotePosix } from "../text/shellWords.js"
import type { SandboxSpec } from "./SandboxSpec.js"

const key = "terminal.sandbox_dir"

const storageOf = (spec: SandboxSpec | undefined): string | undefined =>
  spec !== undefined && "storage" in spec ? spec.storage : undefined

const strandedWorkspace = (
  input: PolicyInput,
  spec: SandboxSpec,
  specOf: (input: PolicyInput) => SandboxSpec | undefined
): Problem | undefined => {
  const { resolution } = input
  const lost = lostLeaves(resolution).findLast(({ leaf }) => leaf.key === key)
  if (typeof lost?.leaf.value !== "string") return undefined
  const settings = { ...resolution.settings, [key]: hostPath(input, key, lost.leaf.value) }
  const [from, to] = [storageOf(specOf({ ...input, resolution: { ...resolution, settings } })), storageOf(spec)]
  if (from === undefined || to === undefined || from === to || input.exists?.(from) === false) return undefined
  const parent = quotePosix(to.slice(0, to.lastIndexOf("/")))
  const move = input.exists?.(to)
    ? `Copy what you need from there into ${to}`
    : `Move it with \`mkdir -p ${parent} && mv ${quotePosix(from)} ${quotePosix(to)}\``
  return {
    ...placeOf(lost.leaf),
    message: `${key} is closed by ${describeClosure(lost.closure)}, and your workspace is still in ${from}. ${move}, then remove this setting. Or ask for ${key} in user_may_set.`
  }
}

/** The user's key is for that server too, and must not go to another. */
const strandedAtVendor = ({ resolution }: PolicyInput, spec: SandboxSpec): Problem | undefined => {
  const names = backendConfig(spec.backend).addresses ?? []
  if (names.some((name) => resolution.variables.get(name)?.source === "managed")) return undefined
  const inUse = "address" in spec ? spec.address : ""
  const lost = resolution.closed.variables.find(
    ({ variable, closure }) =>
      names.includes(closure.key) && !["", inUse].includes(Redacted.value(variable.value).trim().replace(/\/+$/, ""))
  )
  return (
    lost && {
      file: lost.variable.file ?? "shell",
      line: lost.variable.line,
      message: `${lost.closure.key} is closed by ${describeClosure(lost.closure)}, and your sandboxes and your key belong to the server that it names. Ask them to pin that address. Or copy your files out of it, then remove the variable and use a key of the vendor's own service.`
    }
  )
}

export const strandedData: typeof strandedWorkspace = (input, spec, specOf) =>
  strandedWorkspace(input, spec, specOf) ?? strandedAtVendor(input, spec)
