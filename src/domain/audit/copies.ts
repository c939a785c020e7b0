/** Where the administrator has a copy of the log sent, and in what form. */
import type { Settings } from "../config/settings.js"

export interface Copy {
  readonly kind: "syslog" | "otlp"
  readonly address: string
  /** The value of that header. */
  readonly authorization?: string | undefined
  readonly caFile?: string | undefined
}

export interface CopyState extends Pick<Copy, "kind" | "address"> {
  /** How many entries it has not had yet. */
  readonly waiting: number
  /** Why the last attempt failed. */
  readonly error: string | null
}

export const copiesOf = (settings: Settings): Array<Copy> => {
  const [syslog, otlp, caFile] = [settings["audit.syslog"], settings["audit.otlp"], settings["audit.ca_file"]]
  const copies: Array<Copy> = []
  if (syslog !== undefined) copies.push({ kind: "syslog", address: syslog, caFile })
  if (otlp !== undefined)
    copies.push({ kind: "otlp", address: otlp, caFile, authorization: settings["audit.otlp_authorization"] })
  return copies
}

export const describeCopy = ({ address, waiting, error }: CopyState): string =>
  waiting === 0
    ? `${address} has every audit entry.`
    : `${waiting} audit ${waiting === 1 ? "entry waits" : "entries wait"} for ${address}${error === null ? "" : ` (${error})`}.`
