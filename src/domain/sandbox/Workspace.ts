import * as Data from "effect/Data"

/** A directory on the host that holds a sandbox's `workspace` and `home`, and outlives it. */
export interface Workspace {
  readonly backend: string
  /** A profile's name, or `shared:` and a key. */
  readonly owner: string
  readonly path: string
}

export class WorkspaceFailed extends Data.TaggedError("WorkspaceFailed")<{
  readonly path: string
  readonly doing: "list" | "delete"
  readonly reason: string
}> {
  override get message(): string {
    return this.doing === "list"
      ? `The workspaces in ${this.path} cannot be listed (${this.reason}). Check its permissions.`
      : `The workspace ${this.path} was not deleted whole (${this.reason}). Files that a container wrote may belong to root: delete it with sudo.`
  }
}

/** Whose a folder is by its name alone. Any other is named after one of Hermes Agent's tasks, or `default`. */
export const ownerInName = (folder: string): string | undefined => {
  const [, kind, name = ""] = /^(shared|profile)_(.+)$/s.exec(folder) ?? []
  if (kind !== "shared") return kind && name
  return `shared:${name.replace(/%(10[0-9a-f]{4}|[0-9a-f]{1,5})%/g, (_, hex: string) => String.fromCodePoint(Number.parseInt(hex, 16)))}`
}
