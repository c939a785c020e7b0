import { createHash } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"

export const relayFolder: string = fileURLToPath(new URL("../relay", import.meta.url))

/** Tells whether the compiled relay is that of the sources. */
export const relaySourceHash = (): string =>
  readdirSync(relayFolder)
    .sort()
    .reduce((hash, name) => hash.update(readFileSync(`${relayFolder}/${name}`)), createHash("sha256"))
    .digest("hex")
