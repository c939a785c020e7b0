import type { AuditEntry } from "./AuditEntry.js"

/** Where a sandbox wanted to connect, for an entry of the network policy. A program that only looked a name up gave no port. */
export const destinationOf = ({
  rule,
  command
}: AuditEntry): { readonly host: string; readonly port: number | null } | undefined => {
  const [, host, port] = /^(?:CONNECT|LOOKUP) (\S+?)(?::(\d+))?$/.exec(command) ?? []
  return rule?.startsWith("network.") && host !== undefined
    ? { host, port: port === undefined ? null : Number(port) }
    : undefined
}
