import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import * as Redacted from "effect/Redacted"
import type { Resolution } from "../../config/resolve.js"
import { isPinned } from "../../config/resolve.js"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import type { BackendKind } from "../BackendKind.js"
import type { Firewalled } from "../firewall.js"
import { firewallOf, vendorFirewall } from "../firewall.js"
import { addressOf, isChosen, textOf, unmet } from "../hostedSettings.js"
import type { Lifecycle } from "../Lifecycle.js"
import { lifecycleOf } from "../Lifecycle.js"
import { openImage } from "../OpenKey.js"

export const vercelAddress = "https://vercel.com/api"

export interface VercelScope {
  readonly teamId: string
  readonly projectId: string
}

export interface VercelSpec extends Lifecycle, Firewalled {
  readonly backend: "vercel_sandbox"
  readonly address: string
  readonly boot: { readonly image: string } | { readonly runtime: string }
  /** Memory follows from it. Absent means Vercel's default. */
  readonly vcpus: number | undefined
  /** Both are absent unless the profile has a complete login. */
  readonly scope: VercelScope | undefined
  readonly credentials: Redacted.Redacted<{ readonly token: string; readonly isOidc: boolean }> | undefined
}

export const bootName = ({ boot }: VercelSpec): string => ("image" in boot ? boot.image : boot.runtime)

const memoryPerCpu = 2048
const mostCpus = 32

/** The smallest size that has the cores and any chosen memory. The default memory alone would take four cores. */
const vcpusOf = (input: PolicyInput): number | undefined => {
  const { settings } = input.resolution
  const memory = isChosen(input, "terminal.container_memory") ? settings["terminal.container_memory"] : 0
  const needed = Math.ceil(Math.max(settings["terminal.container_cpu"], memory / memoryPerCpu))
  return needed === 0 ? undefined : needed === 1 ? 1 : Math.min(needed + (needed % 2), mostCpus)
}

/** An OIDC token names its own team and project. */
const scopeIn = (token: string): VercelScope | undefined => {
  const claims = Either.flatMap(Encoding.decodeBase64UrlString(token.split(".")[1] ?? ""), (json) =>
    Either.try((): Record<string, unknown> | null => JSON.parse(json))
  )
  const { owner_id: teamId, project_id: projectId } = Either.getOrNull(claims) ?? {}
  return typeof teamId === "string" && typeof projectId === "string" ? { teamId, projectId } : undefined
}

const loginOf = (input: PolicyInput): Pick<VercelSpec, "scope" | "credentials"> => {
  const [token, teamId, projectId, oidcToken = ""] = ["TOKEN", "TEAM_ID", "PROJECT_ID", "OIDC_TOKEN"].map((name) =>
    textOf(input, `VERCEL_${name}`)
  )
  if (token && teamId && projectId)
    return { scope: { teamId, projectId }, credentials: Redacted.make({ token, isOidc: false }) }
  const scope = scopeIn(oidcToken)
  return { scope, credentials: scope && Redacted.make({ token: oidcToken, isOidc: true }) }
}

/** A runtime takes the image's place, so a user's own must not count against a pinned image. */
const runtimeOf = (resolution: Resolution): string | undefined =>
  isPinned(resolution, "terminal.vercel_image") && !isPinned(resolution, "terminal.vercel_runtime")
    ? undefined
    : resolution.settings["terminal.vercel_runtime"]

const vercelSpec = (input: PolicyInput): Built<VercelSpec> => {
  const { settings } = input.resolution
  const runtime = runtimeOf(input.resolution)
  return Either.map(addressOf(input, ["VERCEL_API_URL"], vercelAddress), (address) => ({
    backend: "vercel_sandbox",
    ...lifecycleOf(input),
    ...firewallOf(input),
    address,
    boot: runtime ? { runtime } : { image: settings["terminal.vercel_image"] },
    vcpus: vcpusOf(input),
    ...loginOf(input)
  }))
}

const vercelWarnings = (input: PolicyInput, { vcpus, boot }: VercelSpec): Array<string> => {
  const sizes = `Vercel gives 1 core or an even number up to ${mostCpus}, with ${memoryPerCpu} MB each`
  const isOverruled = "image" in boot && Boolean(input.resolution.settings["terminal.vercel_runtime"])
  return [
    ...(isOverruled
      ? ["terminal.vercel_runtime has no effect: terminal.vercel_image is managed by your administrator."]
      : []),
    ...unmet(input, "terminal.container_cpu", vcpus, sizes),
    ...unmet(input, "terminal.container_memory", vcpus && vcpus * memoryPerCpu, sizes),
    ...unmet(input, "terminal.container_disk", undefined, "Vercel's disk has one size")
  ]
}

export const vercel: BackendKind<VercelSpec> = {
  spec: vercelSpec,
  describe: (spec) => `a Vercel sandbox of ${bootName(spec)}`,
  runsOn: "own files",
  contains: () => true,
  layout: ({ resolution }) =>
    runtimeOf(resolution)
      ? { home: "/home/vercel-sandbox", start: "/vercel/sandbox" }
      : { home: "/vercel", start: "/vercel" },
  ...vendorFirewall("names and addresses"),
  updatesFirewall: true,
  keepsFiles: "in the sandbox",
  warnings: vercelWarnings,
  headline: ["terminal.vercel_image", "terminal.container_cpu", "terminal.container_persistent"],
  openKeys: [openImage("terminal.vercel_image")]
}
