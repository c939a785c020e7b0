import type { Destination } from "./Destination.js"
import { parseAuthority, toDestination } from "./Destination.js"

const ports: ReadonlyMap<string, number> = new Map(
  Object.entries({
    http: 80,
    ws: 80,
    https: 443,
    wss: 443,
    ssh: 22,
    git: 9418,
    postgres: 5432,
    postgresql: 5432,
    mysql: 3306,
    redis: 6379,
    mongodb: 27017
  })
)

/** From what a person types: a URL, git's `user@host:path`, or a host with or without a port. */
export const destinationIn = (text: string): Destination | undefined => {
  const [, scheme, authority = ""] = /^(?:([a-z][\w+.-]*):\/\/)?(?:[^/?#]*@)?([^/?#]*)/i.exec(text.trim()) ?? []
  const gitHost = scheme === undefined ? /^[^@/]+@([^:/]+):(?!\d+$)/.exec(text)?.[1] : undefined
  if (gitHost !== undefined) return toDestination(gitHost, 22)
  const port = ports.get(scheme?.toLowerCase().replace(/^git\+/, "") ?? "https")
  return parseAuthority(authority) ?? (port === undefined ? undefined : toDestination(authority, port))
}
