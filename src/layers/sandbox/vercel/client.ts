import type * as Sdk from "@vercel/sandbox"
import type { VercelScope } from "../../../domain/sandbox/vercel/VercelSpec.js"
import { vercelAddress } from "../../../domain/sandbox/vercel/VercelSpec.js"
import { Refusal } from "../relay/Link.js"

export interface Client {
  /** What each of the SDK's static methods takes. With less, it looks for a login of its own. */
  readonly access: VercelScope & { readonly token: string; readonly fetch: typeof fetch }
  /** The service's clock, by which sandboxes expire. */
  readonly now: () => number
}

/** The SDK would sit out a rate limit of up to 20 s, twice, before it reported one. */
const longestWaitSeconds = 2

/**
 * The SDK has no option for the address, and swaps a token that looks like an OIDC token for the one in `process.env`
 * or the Vercel CLI's files. So it never sees the token: that and the address are put in as each request leaves.
 */
export const makeClient = (address: string, scope: VercelScope, token: string): Client => {
  let skew = 0
  const send: typeof fetch = async (url, init) => {
    const path = String(url).slice(vercelAddress.length)
    if (String(url) !== vercelAddress + path)
      throw new Error("this version of the SDK has an address that we do not know")
    const headers = new Headers(init?.headers)
    headers.set("authorization", `Bearer ${token}`)
    // The SDK reports which coding agent it finds on this machine.
    headers.set("user-agent", headers.get("user-agent")?.replace(/ agent\/\S+/, "") ?? "hermes")
    const response = await fetch(address + path, { ...init, headers })
    skew = Date.parse(response.headers.get("date") ?? "") - Date.now() || 0
    const wait = Number(response.headers.get("retry-after"))
    // Input is worth the wait: without it a running shell is lost.
    if (response.status !== 429 || !(wait > longestWaitSeconds) || /\/stdin\b/.test(path)) return response
    await response.body?.cancel()
    // The one kind of error that the SDK does not retry.
    throw Object.assign(new Refusal(429, `for another ${wait} s`), { name: "AbortError" })
  }
  return { access: { ...scope, token: "withheld", fetch: send }, now: () => Date.now() + skew }
}

type ApiError = Partial<Sdk.APIError<{ readonly error?: { readonly code?: string; readonly message?: string } }>>

export const errorCodeOf = (error: unknown): string | undefined => (error as ApiError).json?.error?.code

/** Turns the SDK's errors into ours. A status in `harmless` counts as done. */
export const answered = async <A>(request: Promise<A>, ...harmless: ReadonlyArray<number>): Promise<A | undefined> => {
  try {
    return await request
  } catch (error) {
    const { response, json } = error as ApiError
    if (response === undefined) throw error
    if (response.ok) throw new Error("it is not what Vercel's API sends")
    if (harmless.includes(response.status)) return undefined
    throw new Refusal(response.status, json?.error?.message ?? `status ${response.status}`)
  }
}

export const deadline = (seconds: number): { readonly signal: AbortSignal } => ({
  signal: AbortSignal.timeout(seconds * 1000)
})
