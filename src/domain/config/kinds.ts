/** The types a setting can have: what counts as valid, and the spellings people use for it. */
import { closest } from "../text/closest.js"
import { parseSize } from "../text/size.js"
import type { ConfigNode, Value } from "./files/ConfigNode.js"
import { booleanOf, isNull } from "./files/ConfigNode.js"
import { parseVolume } from "./Volume.js"

/** Not an `effect/Schema`: the guard's hook reads the settings before each command, and cannot wait for that to load. */
interface Valid<A> {
  readonly is: (value: unknown) => value is A
  /** The same as JSON Schema, as far as that can say it. */
  readonly json: Readonly<Record<string, unknown>>
}

const narrowed = <A>({ is, json }: Valid<A>, test: (value: A) => boolean, more: Valid<A>["json"] = {}): Valid<A> => ({
  is: (value): value is A => is(value) && test(value),
  json: { ...json, ...more }
})

/** What is wrong at one line of a value. */
export interface Fault {
  readonly line: number
  readonly message: string
}

export interface Kind<A extends Value> {
  readonly schema: Valid<A>
  /** Completes "must be …". */
  readonly expected: string
  /** Lists and maps are JSON in a variable. Each entry of a map is a leaf of its own. `records` is a list of maps. */
  readonly shape: "scalar" | "list" | "map" | "records"
  /** For a map: whether each entry is a list. */
  readonly holdsLists?: true
  /** Whether empty text is a value. Otherwise it sets nothing, like null. */
  readonly keepsBlank?: boolean
  readonly choices?: ReadonlyArray<string>
  /** Maps a spelling to the value it means. The schema then judges the result. */
  readonly coerce: (node: ConfigNode) => unknown
  /** For a value so long that `expected` would not lead to the fault. */
  readonly faultIn?: (node: ConfigNode) => Fault | undefined
  /** For records: the line of each, by its name. */
  readonly linesOf?: (node: ConfigNode) => ReadonlyMap<string, number>
}

const scalar =
  (read: (text: string) => unknown) =>
  (node: ConfigNode): unknown =>
    node.kind === "scalar" && node.text !== null ? read(node.text) : undefined

const Text: Valid<string> = {
  is: (value): value is string => typeof value === "string" && !value.includes("\0"),
  json: { type: "string" }
}

const Finite: Valid<number> = { is: (value): value is number => Number.isFinite(value), json: { type: "number" } }

const verbatim: (node: ConfigNode) => unknown = scalar((value) => value)

export const text: Kind<string> = {
  schema: Text,
  expected: "text",
  shape: "scalar",
  keepsBlank: true,
  coerce: verbatim
}

export const name: Kind<string> = { ...text, keepsBlank: false, coerce: scalar((value) => value.trim()) }

/** `token: true` is a slip, and must not make `true` the secret. */
export const secret: Kind<string> = {
  ...name,
  expected: "the secret itself",
  coerce: (node) =>
    node.kind === "scalar" && node.plain && booleanOf(node.text ?? "") !== undefined ? undefined : name.coerce(node)
}

/** With no slash at its end. */
export const webAddress: Kind<string> = {
  ...name,
  schema: narrowed(Text, (value) => /^https?:\/\/[^\s?#@]+$/i.test(value) && URL.canParse(value)),
  expected: "an http or https address with no login or query",
  coerce: scalar((value) => value.trim().replace(/(?<!\/)\/+$/, ""))
}

export const syslogAddress: Kind<string> = {
  ...name,
  schema: narrowed(
    Text,
    (value) => /^((tcp|tls):\/\/[^\s/?#@]+|unix:\/\/\/[^?#]+)$/.test(value) && URL.canParse(value)
  ),
  expected: "tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH (UDP cannot tell whether an entry arrived)"
}

export const size: Kind<string> = {
  ...text,
  schema: narrowed(Text, (value) => value === "" || parseSize(value) !== undefined),
  expected: "a size such as 512m or 1g"
}

export const flag: Kind<boolean> = {
  schema: { is: (value) => typeof value === "boolean", json: { type: "boolean" } },
  expected: "true or false",
  shape: "scalar",
  coerce: scalar((value) => {
    const word = value.trim()
    return word === "1" ? true : word === "0" ? false : booleanOf(word)
  })
}

const numeric = (schema: Valid<number>, expected: string): Kind<number> => ({
  schema,
  expected,
  shape: "scalar",
  coerce: scalar((value) =>
    /^[+-]?(\d[\d_]*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value.trim()) ? Number(value.replaceAll("_", "")) : undefined
  )
})

export const seconds: Kind<number> = numeric(
  narrowed(Finite, (value) => value > 0, { description: "a positive number", title: "positive", exclusiveMinimum: 0 }),
  "a number of seconds above 0"
)

export const amount: Kind<number> = numeric(
  narrowed(Finite, (value) => value >= 0, { description: "a non-negative number", title: "nonNegative", minimum: 0 }),
  "a number, 0 or more"
)

/** An amount where 0 means no limit, which Hermes Agent also spells as a word or a negative number. */
export const limit: Kind<number> = {
  ...amount,
  coerce: (node) =>
    node.kind === "scalar" && /^\s*(none|unlimited|inf|-\d+)\s*$/i.test(node.text ?? "") ? 0 : amount.coerce(node)
}

export const port: Kind<number> = numeric(
  narrowed(Finite, (value) => Number.isInteger(value) && value >= 1 && value <= 65535, {
    type: "integer",
    description: "a number between 1 and 65535",
    title: "between(1, 65535)",
    minimum: 1,
    maximum: 65535
  }),
  "a port from 1 to 65535"
)

export const listeningPort: Kind<number> = numeric(
  narrowed(Finite, (value) => value === 0 || port.schema.is(value), { type: "integer", minimum: 0, maximum: 65535 }),
  "a number from 0 to 65535"
)

export const between = (least: number, most?: number): Kind<number> =>
  numeric(
    narrowed(Finite, (value) => value >= least && value <= (most ?? value), { minimum: least, maximum: most }),
    most === undefined ? `a number, ${least} or more` : `a number from ${least} to ${most}`
  )

/** Case does not matter. A YAML 1.1 writer turns `off` into `false`, so that reads as `off`. */
export const choice = <const A extends string>(...choices: readonly [A, ...Array<A>]): Kind<A> => ({
  schema: { is: (value): value is A => choices.includes(value as A), json: { type: "string", enum: choices } },
  expected: `one of ${choices.join(", ")}`,
  shape: "scalar",
  choices,
  coerce: scalar((value) => (booleanOf(value.trim()) === false ? "off" : value.trim().toLowerCase()))
})

/** A choice that also has older spellings. */
export const withAliases = <A extends string>(kind: Kind<A>, aliases: Readonly<Record<string, A>>): Kind<A> => ({
  ...kind,
  coerce: (node) => {
    const word = kind.coerce(node)
    return typeof word === "string" && Object.hasOwn(aliases, word) ? aliases[word] : word
  }
})

/** One of the choices, or another name that is no slip for one. */
export const openChoice = (choices: ReadonlyArray<string>, other: string): Kind<string> => ({
  schema: narrowed(
    Text,
    (word) => choices.includes(word) || (/^[a-z][\w-]{0,63}$/.test(word) && closest(word, choices) === undefined),
    { examples: choices }
  ),
  expected: `one of ${choices.join(", ")}, or ${other}`,
  shape: "scalar",
  choices,
  coerce: scalar((value) => value.trim().toLowerCase())
})

const list = (item: Valid<string>, expected: string): Kind<ReadonlyArray<string>> => ({
  schema: {
    is: (value): value is Array<string> => Array.isArray(value) && value.every(item.is),
    json: { type: "array", items: item.json }
  },
  expected,
  shape: "list",
  coerce: (node) => (node.kind === "list" ? node.items.filter((entry) => !isNull(entry)).map(verbatim) : undefined)
})

export const texts: Kind<ReadonlyArray<string>> = list(Text, 'a list of text, such as ["a", "b"]')

/** Older files hold one entry as a plain string. */
export const textOrTexts: Kind<ReadonlyArray<string>> = {
  ...texts,
  coerce: (node) => (node.kind === "scalar" ? [node.text] : texts.coerce(node))
}

/** The entries of a list, or of text with commas. */
export const entriesIn = (value: Value | undefined): Array<string> =>
  (Array.isArray(value) ? value : [value ?? ""])
    .flatMap((entry) => String(entry).split(","))
    .map((entry) => entry.replace(/^[\s"'“”‘’[]+|[\s"'“”‘’\]]+$/g, ""))
    .filter((entry) => entry !== "")

export const commaList: Kind<ReadonlyArray<string>> = {
  ...texts,
  expected: "a list, or text with commas",
  coerce: (node) => {
    const items = textOrTexts.coerce(node)
    return texts.schema.is(items) ? entriesIn(items) : undefined
  }
}

export const variableName: RegExp = /^[A-Za-z_][A-Za-z0-9_]*$/

export const variableNames: Kind<ReadonlyArray<string>> = list(
  narrowed(Text, (value) => variableName.test(value), {
    description: `a string matching the pattern ${variableName.source}`,
    pattern: variableName.source
  }),
  'a list of variable names, such as ["MY_TOKEN"]'
)

export const volumes: Kind<ReadonlyArray<string>> = list(
  narrowed(Text, (value) => parseVolume(value) !== undefined),
  'a list of host:container paths, such as ["/data:/data:ro"]'
)

export const variables: Kind<Readonly<Record<string, string>>> = {
  schema: {
    is: (value): value is Record<string, string> =>
      typeof value === "object" && value !== null && !Array.isArray(value) && Object.values(value).every(Text.is),
    json: { type: "object", required: [], properties: {}, additionalProperties: Text.json }
  },
  expected: 'a map of variable names to text, such as {"DEBUG": "1"}',
  shape: "map",
  coerce: (node) =>
    node.kind === "map" && [...node.entries.keys()].every((key) => variableName.test(key))
      ? Object.fromEntries(
          [...node.entries].filter(([, value]) => !isNull(value)).map(([key, value]) => [key, verbatim(value)])
        )
      : undefined
}

/** The node's value, or `undefined` when it is not of this kind. */
export const decode = <A extends Value>(kind: Kind<A>, node: ConfigNode): A | undefined => {
  const value = kind.coerce(node)
  return kind.schema.is(value) ? value : undefined
}
