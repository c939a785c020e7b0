import type { Workspace } from "../../domain/sandbox/Workspace.js"
import { printable } from "../../domain/text/printable.js"
import type { Outcome } from "../../programs/sandbox/Outcome.js"
import type { Losses } from "../../programs/sandbox/pruneSandboxes.js"
import type { Found, ListingFault, SandboxListing } from "../../programs/sandbox/surveySandboxes.js"
import { columns } from "../core/output.js"

export const sandboxJson = ({ record, held }: Found): object => ({
  id: record.id,
  backend: record.backend,
  profile: record.owner,
  state: record.state,
  held,
  persistent: record.persistent,
  image: record.image ?? null,
  created_at: record.createdAt === undefined ? null : new Date(record.createdAt).toISOString()
})

export const workspaceJson = ({ backend, owner, path }: Workspace): object => ({ backend, profile: owner, path })

export const troubleJson = ({ profile, backend, message }: ListingFault): object => ({
  profile,
  backend: backend ?? null,
  message
})

export const outcomeJson =
  <Item>(itemJson: (item: Item) => object) =>
  ({ item, result, error }: Outcome<Item>): object => ({ ...itemJson(item), result, error: error ?? null })

export const describeTrouble = ({ profile, backend, message, isFormer }: ListingFault): string =>
  backend === undefined
    ? message
    : `Profile '${profile}'${isFormer ? `, which used ${backend} before` : ""}: ${message}`

const units = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60]
] as const

const age = (millis: number): string => {
  const seconds = Math.max(0, millis / 1000)
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? ["s", 1]
  return `${Math.floor(seconds / size)}${unit}`
}

export const listing = ({ sandboxes, workspaces, troubles }: SandboxListing, now: number): string => {
  const rows = sandboxes.map(({ record: { id, backend, owner, state, image, createdAt }, held }) => [
    ...[id, backend, owner, state, held ? "yes" : "no", image ?? "-"],
    createdAt === undefined ? "-" : age(now - createdAt)
  ])
  const folders = workspaces.map(({ backend, owner, path }) => [backend, owner, path])
  return [
    ...(rows.length === 0
      ? [troubles.length === 0 ? "No sandboxes." : "No sandboxes were found."]
      : columns([["ID", "BACKEND", "PROFILE", "STATE", "HELD", "IMAGE", "AGE"], ...rows])),
    ...(folders.length === 0 ? [] : ["", ...columns([["BACKEND", "PROFILE", "WORKSPACE"], ...folders])])
  ].join("\n")
}

export const question = ({ sandboxes, workspaces }: Losses): string =>
  [
    "The files in these exist nowhere else:",
    ...sandboxes.map(({ backend, id, owner }) => `  the ${backend} sandbox ${id} of ${owner}`),
    ...workspaces.map(({ path }) => `  ${path}`),
    "Type 'delete' to delete them"
  ]
    .map((line) => printable(line).replaceAll("\n", "\\n"))
    .join("\n")
