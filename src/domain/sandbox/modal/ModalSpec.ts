import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { variableText } from "../../config/secrets/variables.js"
import type { Built, PolicyInput } from "../../terminal/PolicyInput.js"
import { problemWith } from "../../terminal/PolicyInput.js"
import type { BackendKind } from "../BackendKind.js"
import type { Firewalled } from "../firewall.js"
import { firewallOf, vendorFirewall } from "../firewall.js"
import type { Lifecycle } from "../Lifecycle.js"
import { lifecycleOf } from "../Lifecycle.js"
import { openImage } from "../OpenKey.js"

/** Modal runs every sandbox as root, whatever user the image names. Sessions start here too. */
export const modalHome = "/root"

export interface ModalSpec extends Lifecycle, Firewalled {
  readonly backend: "modal"
  readonly image: string
  /** 0 means no limit, here and for the memory. */
  readonly cpus: number
  readonly memoryMb: number
  /** Someone chose a size for the disk, which Modal's sandboxes do not take. */
  readonly asksForDisk: boolean
  /** Absent means Modal's hosted service. */
  readonly serverUrl: string | undefined
  /** Absent means the workspace's default one. */
  readonly environment: string | undefined
  /** Either is empty if the profile lacks it. */
  readonly credentials: Redacted.Redacted<{ readonly tokenId: string; readonly tokenSecret: string }>
  /** The host directory that records the snapshots of every profile. */
  readonly ledgers: string
}

const modalSpec = (input: PolicyInput): Built<ModalSpec> => {
  const { settings, variables, leaves } = input.resolution
  const text = (name: string): string => variableText(variables, name)?.trim() ?? ""
  const image = settings["terminal.modal_image"]
  if (settings["terminal.modal_mode"] === "managed") {
    const message =
      "terminal.modal_mode is managed, which needs Nous Research's gateway, and this version cannot use that. Set it to direct, with a Modal token of your own."
    return problemWith(input, "terminal.modal_mode", message)
  }
  // The name becomes part of a Dockerfile.
  if (!/^\w[\w.:/@-]*$/.test(image)) {
    const message = "terminal.modal_image must name an image in a registry, such as python:3.13."
    return problemWith(input, "terminal.modal_image", message)
  }
  const diskIsSet = (leaves.get("terminal.container_disk")?.winner.source ?? "default") !== "default"
  return Either.right({
    backend: "modal",
    image,
    cpus: settings["terminal.container_cpu"],
    memoryMb: Math.ceil(settings["terminal.container_memory"]),
    asksForDisk: diskIsSet && settings["terminal.container_disk"] > 0,
    serverUrl: text("MODAL_SERVER_URL") || undefined,
    environment: text("MODAL_ENVIRONMENT") || undefined,
    credentials: Redacted.make({ tokenId: text("MODAL_TOKEN_ID"), tokenSecret: text("MODAL_TOKEN_SECRET") }),
    ledgers: `${input.host.root}/sandboxes/modal`,
    ...lifecycleOf(input),
    ...firewallOf(input)
  })
}

export const modal: BackendKind<ModalSpec> = {
  spec: modalSpec,
  describe: ({ image }) => `a Modal sandbox of ${image}`,
  runsOn: "own files",
  contains: () => true,
  layout: () => ({ home: modalHome, start: modalHome }),
  ...vendorFirewall("names and addresses"),
  keepsFiles: "in the sandbox",
  fixesIdleTime: true,
  headline: [
    "terminal.modal_image",
    "terminal.modal_mode",
    "terminal.container_cpu",
    "terminal.container_memory",
    "terminal.container_persistent"
  ],
  openKeys: [
    openImage("terminal.modal_image"),
    { key: "MODAL_ENVIRONMENT", pin: "", effect: "chooses the environment" }
  ]
}
