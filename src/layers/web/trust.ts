/** Which certificates a connection trusts. */

import { X509Certificate } from "node:crypto"
import { statSync } from "node:fs"
import tls from "node:tls"
import type { Outbound } from "../../domain/web/Outbound.js"
import { attempt } from "../os/attempt.js"
import { isSettled } from "../os/changeTime.js"
import { readFile } from "../os/readFile.js"
import type { Network } from "./Network.js"

const pem: RegExp = /-----BEGIN (?:TRUSTED )?CERTIFICATE-----[^-]+-----END (?:TRUSTED )?CERTIFICATE-----/g

const fromDer = (bytes: Uint8Array): Array<string> => {
  try {
    return [new X509Certificate(bytes).toString()]
  } catch {
    return []
  }
}

/** None for a file that is missing, unreadable or something else. */
const certificatesIn = (path: string | undefined): Array<string> => {
  const read = path === undefined ? undefined : readFile(path)
  if (read?.state !== "read") return []
  return Buffer.from(read.bytes).toString("latin1").match(pem) ?? fromDer(read.bytes)
}

/** Only Node 22.15 and later can ask the keychain, where a Mac keeps the roots that its owner added. */
const keychain = (): ReadonlyArray<string> => {
  const { getCACertificates } = tls as { readonly getCACertificates?: (kind: "system") => Array<string> }
  return process.platform === "darwin" ? (getCACertificates?.("system") ?? []) : []
}

const systemCertificates = ({ caStores }: Network): ReadonlyArray<string> => {
  for (const store of caStores) {
    const found = certificatesIn(store)
    if (found.length > 0) return found
  }
  return tls.rootCertificates
}

/** A system's store takes tens of milliseconds to parse. The key is the content, so a changed file counts at once. */
const contexts = new Map<string, tls.SecureContext>()

const contextOf = (certificates: ReadonlyArray<string>): tls.SecureContext => {
  const key = certificates.join("\n")
  const context = contexts.get(key) ?? tls.createSecureContext({ ca: [...certificates] })
  if (contexts.size >= 16) contexts.clear()
  contexts.set(key, context)
  return context
}

/** Both options are always given, so that no variable of the process has a say. */
export const tlsOptions = (network: Network, outbound: Outbound): tls.ConnectionOptions => {
  const own = certificatesIn(outbound.caFile?.path)
  const trusted =
    own.length > 0 ? own : [...systemCertificates(network), ...keychain(), ...certificatesIn(outbound.extraCaFile)]
  return { secureContext: contextOf(trusted), rejectUnauthorized: outbound.unverifiedBy === undefined }
}

/**
 * It changes when a file that `tlsOptions` reads does, so that no connection outlasts the trust that it was made under.
 * A file that has only just changed could do so again unseen, so its content stands in.
 */
export const trustStamp = ({ caStores }: Network, { caFile, extraCaFile }: Outbound): string =>
  [...caStores, caFile?.path, extraCaFile]
    .map((path) => {
      const stats = path === undefined ? undefined : attempt(() => statSync(path, { throwIfNoEntry: false }))
      return stats && (isSettled(stats) ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : certificatesIn(path))
    })
    .join()

export const trustWarnings = ({ caFile, unverifiedBy }: Outbound, host: string): Array<string> => {
  if (unverifiedBy !== undefined) {
    return [
      `${unverifiedBy} is false, so anyone on the way to ${host} can read the key and the prompts. Use ssl_ca_cert instead.`
    ]
  }
  return caFile === undefined || certificatesIn(caFile.path).length > 0
    ? []
    : [`${caFile.setting}: ${caFile.path} is missing or holds no certificate. Using the system's certificates.`]
}
