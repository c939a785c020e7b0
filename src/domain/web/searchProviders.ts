/** The search services, by Hermes Agent's names for them and their keys. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { Resolution } from "../config/resolve.js"
import { variableText } from "../config/secrets/variables.js"
import { WebFailed } from "./errors.js"
import type { WebRequest } from "./WebRequest.js"

export interface Hit {
  readonly title: string
  readonly url: string
  readonly description: string
}

export interface SearchProvider {
  readonly name: string
  /** Holds its key or its address. */
  readonly variable: string
  readonly request: (query: string, count: number, read: (variable: string) => string) => WebRequest
  /** `undefined` means that the answer is not this provider's. */
  readonly hits: (answer: unknown) => Array<Hit> | undefined
  /** What to do about status 401 or 403, where that is not to check `variable`. */
  readonly whenForbidden?: string
}

const field = (value: unknown, name: string): unknown => (Predicate.hasProperty(value, name) ? value[name] : undefined)

const textField = (value: unknown, name: string): string => {
  const text = field(value, name)
  return typeof text === "string" ? text : ""
}

const hitsIn = (results: unknown, description: string): Array<Hit> | undefined =>
  Array.isArray(results)
    ? results.map((result) => ({
        title: textField(result, "title"),
        url: textField(result, "url"),
        description: textField(result, description)
      }))
    : undefined

const searchAt = (base: string): string => `${base.replace(/(\/search)?\/*$/, "")}/search`

/** In the order that they are tried when none is named. */
const providers: ReadonlyArray<SearchProvider> = [
  {
    name: "tavily",
    variable: "TAVILY_API_KEY",
    request: (query, count, read) => ({
      url: searchAt(read("TAVILY_BASE_URL") || "https://api.tavily.com"),
      headers: { authorization: `Bearer ${read("TAVILY_API_KEY")}`, "content-type": "application/json" },
      body: JSON.stringify({ query, max_results: Math.min(count, 20) })
    }),
    hits: (answer) => hitsIn(field(answer, "results"), "content")
  },
  {
    name: "searxng",
    variable: "SEARXNG_URL",
    request: (q, _, read) => ({
      url: `${searchAt(read("SEARXNG_URL"))}?${new URLSearchParams({ q, format: "json" })}`
    }),
    hits: (answer) => hitsIn(field(answer, "results"), "content"),
    whenForbidden: "Add json to search.formats in that server's settings.yml."
  },
  {
    name: "brave-free",
    variable: "BRAVE_SEARCH_API_KEY",
    request: (q, count, read) => {
      const query = new URLSearchParams({ q, count: String(Math.min(count, 20)), text_decorations: "false" })
      return {
        url: `https://api.search.brave.com/res/v1/web/search?${query}`,
        headers: { "x-subscription-token": read("BRAVE_SEARCH_API_KEY") }
      }
    },
    // With no results, the answer has no `web`.
    hits: (answer) =>
      hitsIn(field(field(answer, "web"), "results") ?? (field(answer, "type") === "search" && []), "description")
  }
]

/** A project is someone else's code, and may not choose who sees the queries. */
export const ownVariable =
  ({ variables }: Resolution) =>
  (name: string): string =>
    variables.get(name)?.source === "project" ? "" : (variableText(variables, name)?.trim() ?? "")

/** A provider that is named is the only one used: queries never move to another by themselves. */
export const searchProvider = (resolution: Resolution): Either.Either<SearchProvider, WebFailed> => {
  const { settings, leaves } = resolution
  const isPinned = (key: string): boolean => leaves.get(key)?.winner.source === "managed"
  const general =
    settings["web.search_backend"] === undefined || (isPinned("web.backend") && !isPinned("web.search_backend"))
  const key = general ? "web.backend" : "web.search_backend"
  const name = settings[key]?.toLowerCase().replace(/^brave$/, "brave-free")
  const isSet = ({ variable }: SearchProvider): boolean => ownVariable(resolution)(variable) !== ""
  const provider = providers.find((each) => (name === undefined ? isSet(each) : each.name === name))
  if (provider !== undefined && isSet(provider)) return Either.right(provider)
  const all = (part: "name" | "variable"): string => providers.map((each) => each[part]).join(", ")
  const reason =
    provider !== undefined
      ? `${key} is ${name}, but ${provider.variable} is not set. Ask the user to put it in the profile's .env.`
      : name === undefined
        ? `No search provider is set up. Ask the user to put one of ${all("variable")} in the profile's .env.`
        : `${key} is '${name}', which is not supported. Ask the user to set web.search_backend to one of ${all("name")}.`
  return Either.left(new WebFailed({ fault: "not configured", reason }))
}
