import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Option from "effect/Option"
import type { AgentDisk } from "../../domain/guard/AgentView.js"
import { decodeText } from "../../domain/text/encoding.js"
import { readFile } from "../os/readFile.js"

const attempt = <A>(action: () => A): A | undefined => Option.getOrUndefined(Option.liftThrowable(action)())

const isRootOnly = (path: string): boolean => {
  const stats = attempt(() => fs.statSync(path))
  return stats?.uid === 0 && (stats.mode & 0o022) === 0 && (path === "/" || isRootOnly(dirname(path)))
}

export const agentDisk: AgentDisk = {
  text: (path) => {
    const read = readFile(path)
    return read.state === "read" ? decodeText(read.bytes).text : undefined
  },
  exists: fs.existsSync,
  list: (directory) => attempt(() => fs.readdirSync(directory)) ?? [],
  realPath: (path) => attempt(() => fs.realpathSync(path)) ?? path,
  isRootOnly,
  sha256: (text) => createHash("sha256").update(text).digest("hex")
}
