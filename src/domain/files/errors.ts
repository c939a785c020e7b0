import * as Data from "effect/Data"
import type { FilePolicy } from "./FilePolicy.js"
import type { Access, Denial } from "./judgePath.js"
import type { Found } from "./Survey.js"
import { maxTransferBytes } from "./Survey.js"

/** The path policy, or whoever was asked, said no. Nothing was read or written. */
export class FileRefused extends Data.TaggedError("FileRefused")<{
  readonly path: string
  /** As the audit log's `decided_by` and `rule`. */
  readonly by: string
  readonly rule: string | undefined
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}

const faults = {
  missing: "does not exist. Check the path.",
  directory: "is a directory, not a file.",
  special: "is a pipe, a socket or a device, not a regular file.",
  loop: "leads through links that never end.",
  closed: "cannot be reached (permission denied).",
  "too large": `is larger than the ${maxTransferBytes / 1024 / 1024} MB limit. Compress it or split it.`,
  changed: "changed while it was in use, so nothing was done with it. Try again once it is complete.",
  incomplete: "was not transferred whole, so nothing was kept. Try again.",
  other: ""
}

/** A file could not be used. No part of it was delivered or left in place. */
export class FileFailed extends Data.TaggedError("FileFailed")<{
  readonly path: string
  readonly fault: keyof typeof faults
  /** Words that follow the path, in place of the usual ones. */
  readonly detail?: string | undefined
}> {
  override get message(): string {
    return `'${this.path}' ${this.detail ?? faults[this.fault]}`
  }
}

export const failedWith = (path: string, detail: string): FileFailed => new FileFailed({ path, fault: "other", detail })

/** Why something cannot be read whole, if it cannot. */
export const unreadable = ({ path, kind, size }: Found): FileFailed | undefined => {
  if (kind !== "file") return new FileFailed({ path, fault: kind })
  return size > maxTransferBytes ? new FileFailed({ path, fault: "too large" }) : undefined
}

const verbs: Readonly<Record<Access, string>> = { read: "Read", write: "Write", deliver: "Delivery" }

export const describeDenial = (access: Access, path: string, why: Denial, { safeRoots }: FilePolicy): string => {
  const reasons: Readonly<Record<Denial, string>> = {
    protected: "is a protected system/credential file.",
    dotenv: "is an environment file, which may hold secrets. Use .env.example, or ask the user.",
    "other profile": "belongs to another profile.",
    system:
      "is in a system directory. Copy it to /tmp, or ask the user to list its directory in gateway.media_delivery_allow_dirs.",
    "safe root": `is outside HERMES_WRITE_SAFE_ROOT (${safeRoots.join(":")}).`
  }
  return `${verbs[access]} denied: '${path}' ${reasons[why]}`
}
