/** Reads `~/.ssh/config` and what it includes. */
import { readdirSync, statSync } from "node:fs"
import { hostname, userInfo } from "node:os"
import * as Either from "effect/Either"
import type { Read } from "../../../domain/sandbox/ssh/directives.js"
import type { SshRoute } from "../../../domain/sandbox/ssh/planRoute.js"
import { planRoute } from "../../../domain/sandbox/ssh/planRoute.js"
import type { SshSpec } from "../../../domain/sandbox/ssh/SshSpec.js"
import { readFile } from "../../os/readFile.js"
import { codeOf } from "../../os/systemError.js"

const orElse = <A>(action: () => A, fallback: A): A => Either.getOrElse(Either.try(action), () => fallback)

const read = (path: string): Read<string> => {
  const file = readFile(path)
  if (file.state === "absent") return Either.right("")
  if (file.state !== "read") {
    const cause = file.state === "oversize" ? "it is over 4 MiB" : file.cause
    return Either.left(`cannot read ${path} (${cause}), which may say how to reach the host. Fix or remove it.`)
  }
  return file.bytes.length > 0 && orElse(() => statSync(path).mode & 0o002, 0) !== 0
    ? Either.left(`anyone can write ${path}, and so redirect the connection. Run chmod 600 on it.`)
    : Either.right(new TextDecoder().decode(file.bytes))
}

const namePattern = (part: string): RegExp => {
  const source = part.replace(/\[!?[^\]]+\]|\*+|\W/g, (token) => {
    if (token.startsWith("*")) return ".*"
    if (token.length > 1) return token.replace(/^\[!/, "[^")
    return token === "?" ? "." : `\\${token}`
  })
  return new RegExp(`^${part.startsWith(".") ? "" : "(?!\\.)"}${source}$`)
}

const namesIn = (directory: string, part: string): Array<string> =>
  /[*?[]/.test(part)
    ? orElse(() => readdirSync(`${directory}/`).filter((name) => namePattern(part).test(name)), []).sort()
    : [part]

const glob = (pattern: string): Array<string> =>
  pattern
    .split("/")
    .slice(1)
    .reduce((found, part) => found.flatMap((path) => namesIn(path, part).map((name) => `${path}/${name}`)), [""])
    .filter((path) => !isNoFile(path))

/** A path that we may not look at stays, so that reading it fails. */
const isNoFile = (path: string): boolean =>
  Either.match(
    Either.try(() => statSync(path)),
    { onLeft: (error) => /^(ENOENT|ENOTDIR)$/.test(codeOf(error) ?? ""), onRight: (stats) => stats.isDirectory() }
  )

export const readRoute = (spec: SshSpec): Read<SshRoute> =>
  planRoute(
    spec,
    { read, glob },
    {
      // A container's user may have no entry in the database.
      localUser: orElse(() => userInfo().username, spec.variables.USER ?? ""),
      uid: process.getuid?.() ?? 0,
      hostname: hostname()
    }
  )
