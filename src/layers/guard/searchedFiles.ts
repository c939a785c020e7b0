import type { Dirent } from "node:fs"
import { readdirSync } from "node:fs"
import { basename, dirname } from "node:path"
import * as Effect from "effect/Effect"
import { dependencyFolders, isSecretFile } from "../../domain/host/secretFiles.js"
import type { SearchedFiles, SecretFile } from "../../services/guard/SearchedFiles.js"
import { readFile } from "../os/readFile.js"

/** The agent waits for this before each search. */
const mostFolders = 2000

const entriesOf = (folder: string): Array<Dirent> => {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    return []
  }
}

const secretsBelow = (directory: string): Array<SecretFile> => {
  const folders = [directory.replace(/\/+$/, "")]
  const found: Array<SecretFile> = []
  for (let at = 0; at < Math.min(folders.length, mostFolders); at++) {
    for (const entry of entriesOf(`${folders[at]}/`)) {
      const path = `${folders[at]}/${entry.name}`
      if (entry.isDirectory() && entry.name !== ".git" && !dependencyFolders.includes(entry.name)) folders.push(path)
      const read = entry.isFile() && isSecretFile(path) ? readFile(path) : undefined
      if (read?.state === "read" && !read.bytes.includes(0))
        found.push({ path, text: Buffer.from(read.bytes).toString() })
    }
  }
  return found
}

/** Git gets none of the agent's variables, and `core.fsmonitor` is the one program that it could start here. */
const isIgnored = async (path: string, home: string): Promise<boolean> => {
  const { spawnSync } = await import("node:child_process")
  const args = ["-c", "core.fsmonitor=", "check-ignore", "--quiet", "--no-index", "--", `./${basename(path)}`]
  const env = { HOME: home, PATH: "/usr/bin:/usr/local/bin:/opt/homebrew/bin:/run/current-system/sw/bin" }
  return (
    spawnSync("git", args, { cwd: dirname(path), env, stdio: "ignore", timeout: 5000, killSignal: "SIGKILL" })
      .status === 0
  )
}

export const searchedFiles = (home: string): SearchedFiles["Type"] => ({
  secretsBelow: (directory) => Effect.sync(() => secretsBelow(directory)),
  isIgnored: (path) => Effect.promise(() => isIgnored(path, home))
})
