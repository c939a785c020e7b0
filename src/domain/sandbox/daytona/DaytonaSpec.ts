import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import { problemWith } from "../../terminal/PolicyInput.js"
import type { BackendKind } from "../BackendKind.js"
import type { Firewalled } from "../firewall.js"
import { firewallOf, vendorFirewall } from "../firewall.js"
import { addressOf, textOf, unmet } from "../hostedSettings.js"
import type { Lifecycle } from "../Lifecycle.js"
import { lifecycleOf } from "../Lifecycle.js"
import { openImage } from "../OpenKey.js"

export type DaytonaCredentials =
  { readonly apiKey: string } | { readonly jwtToken: string; readonly organizationId: string }

export interface DaytonaSpec extends Lifecycle, Firewalled {
  readonly backend: "daytona"
  readonly address: string
  /** The region. Absent means the organization's default. */
  readonly target: string | undefined
  readonly image: string
  /** Whole cores and GiB. An absent one is Daytona's default. */
  readonly resources: { readonly cpu?: number; readonly memory?: number; readonly disk?: number }
  readonly credentials: Redacted.Redacted<DaytonaCredentials> | undefined
}

const largestDiskGib = 10

const resourcesOf = ({ resolution: { settings } }: PolicyInput): DaytonaSpec["resources"] => {
  const sizes = {
    cpu: Math.ceil(settings["terminal.container_cpu"]),
    memory: Math.ceil(settings["terminal.container_memory"] / 1024),
    disk: Math.min(Math.ceil(settings["terminal.container_disk"] / 1024), largestDiskGib)
  }
  return Object.fromEntries(Object.entries(sizes).filter(([, size]) => size > 0))
}

const credentialsOf = (input: PolicyInput): DaytonaCredentials | undefined => {
  const apiKey = textOf(input, "DAYTONA_API_KEY")
  const jwtToken = textOf(input, "DAYTONA_JWT_TOKEN")
  const organizationId = textOf(input, "DAYTONA_ORGANIZATION_ID")
  return apiKey ? { apiKey } : jwtToken && organizationId ? { jwtToken, organizationId } : undefined
}

const daytonaSpec = (input: PolicyInput): Built<DaytonaSpec> => {
  const image = input.resolution.settings["terminal.daytona_image"]
  // It becomes the first line of a Dockerfile.
  if (!/^\w[\w./:@-]*$/.test(image))
    return problemWith(input, "terminal.daytona_image", "terminal.daytona_image must name an image, such as debian:13.")
  const credentials = credentialsOf(input)
  return Either.map(
    addressOf(input, ["DAYTONA_API_URL", "DAYTONA_SERVER_URL"], "https://app.daytona.io/api"),
    (address) => ({
      backend: "daytona",
      ...lifecycleOf(input),
      ...firewallOf(input),
      address,
      target: textOf(input, "DAYTONA_TARGET"),
      image,
      resources: resourcesOf(input),
      credentials: credentials && Redacted.make(credentials)
    })
  )
}

export const daytona: BackendKind<DaytonaSpec> = {
  spec: daytonaSpec,
  describe: ({ image }) => `a Daytona sandbox of ${image}`,
  runsOn: "own files",
  contains: () => true,
  layout: () => ({ home: "/root", start: "~" }),
  ...vendorFirewall("names or addresses"),
  updatesFirewall: true,
  keepsFiles: "in the sandbox",
  warnings: (input, { resources: { cpu, memory, disk } }) => [
    ...unmet(input, "terminal.container_cpu", cpu, "Daytona gives a whole number of cores"),
    ...unmet(input, "terminal.container_memory", memory && memory * 1024, "Daytona gives a whole number of GiB"),
    ...unmet(input, "terminal.container_disk", disk && disk * 1024, `Daytona gives 1 to ${largestDiskGib} whole GiB`)
  ],
  headline: [
    "terminal.daytona_image",
    "terminal.container_cpu",
    "terminal.container_memory",
    "terminal.container_persistent"
  ],
  openKeys: [openImage("terminal.daytona_image"), { key: "DAYTONA_TARGET", pin: "", effect: "chooses the region" }]
}
