/** A profile's `auth.json`, in Hermes Agent's format. */
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import { undecodedLine } from "../text/encoding.js"
import type { Format } from "./files/SourceFile.js"
import { undecoded } from "./files/SourceFile.js"

export type JsonObject = Readonly<Record<string, unknown>>

export interface Credential {
  readonly provider: string
  /** Its place in the provider's list, from 1. */
  readonly index: number
  readonly id: string
  readonly label: string
  readonly type: string
  readonly source: string
  readonly priority: number
  /** The server that Hermes Agent saved it for. */
  readonly baseUrl: string
  /** Present for an API key that the user added. Other entries are logins, or copies of what a variable held. */
  readonly key: Redacted.Redacted<string> | undefined
}

export const objectAt = (value: unknown): JsonObject => (Predicate.isRecord(value) ? value : {})

const textAt = (value: unknown): string => (typeof value === "string" ? value : "")

/** A file that is not JSON holds no key. That narrows what a profile can do, so it does not break the policy. */
export const jsonFormat: Format<JsonObject> = {
  empty: {},
  parse: (file, decoded) => {
    const line = undecodedLine(decoded)
    if (line !== undefined) return { content: {}, problem: undecoded(file, line) }
    try {
      return { content: objectAt(JSON.parse(decoded.text)) }
    } catch {
      return { content: {}, problem: { file, message: "the file is not JSON." } }
    }
  }
}

export const poolOf = (store: JsonObject, provider: string): ReadonlyArray<unknown> => {
  const pool = objectAt(store.credential_pool)[provider]
  return Array.isArray(pool) ? pool : []
}

export const withPool = (store: JsonObject, provider: string, pool: ReadonlyArray<unknown>): JsonObject => ({
  version: 1,
  providers: {},
  ...store,
  credential_pool: { ...objectAt(store.credential_pool), [provider]: pool }
})

export const credentialsOf = (store: JsonObject): Array<Credential> =>
  Object.keys(objectAt(store.credential_pool)).flatMap((provider) =>
    poolOf(store, provider)
      .map(objectAt)
      .map((entry, at) => {
        const type = textAt(entry.auth_type) || "api_key"
        const source = textAt(entry.source) || "manual"
        const token = textAt(entry.access_token)
        return {
          ...{ provider, type, source, index: at + 1, id: textAt(entry.id), label: textAt(entry.label) },
          priority: Number(entry.priority) || 0,
          baseUrl: textAt(entry.base_url),
          key: type === "api_key" && source.startsWith("manual") && token !== "" ? Redacted.make(token) : undefined
        }
      })
  )

const deepest = 6

/** Every key and token in a file of logins, also those that are never used here. */
export const tokensIn = (value: unknown, depth = 0): Array<string> =>
  typeof value !== "object" || value === null || depth > deepest
    ? []
    : Object.entries(value).flatMap(([name, inner]) =>
        typeof inner === "string" && /(token|key|secret)$/i.test(name) ? [inner] : tokensIn(inner, depth + 1)
      )
