/**
 * A parsed config file. Scalars stay text, so that `0755`, `1.10` and a 19-digit id survive until a
 * setting's own type says what they mean.
 */
export type ConfigNode = ScalarNode | ListNode | MapNode

export interface ScalarNode {
  readonly kind: "scalar"
  readonly line: number
  /** `null` is YAML's null. */
  readonly text: string | null
  /** Written without quotes, so YAML would guess its type. */
  readonly plain: boolean
}

export interface ListNode {
  readonly kind: "list"
  readonly line: number
  readonly items: ReadonlyArray<ConfigNode>
}

export interface MapNode {
  readonly kind: "map"
  readonly line: number
  readonly entries: ReadonlyMap<string, ConfigNode>
}

/** A value as `config get` shows it. */
export type Value = string | number | boolean | null | ReadonlyArray<Value> | ValueMap

export interface ValueMap {
  readonly [key: string]: Value
}

export const emptyMap: MapNode = { kind: "map", line: 1, entries: new Map() }

export const textNode = (text: string, line = 1): ScalarNode => ({ kind: "scalar", line, text, plain: false })

export const isNull = (node: ConfigNode): boolean => node.kind === "scalar" && node.text === null

export const isValueMap = (value: Value | undefined): value is ValueMap =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** YAML 1.1 booleans, as Hermes Agent's files have them. */
export const booleanOf = (text: string): boolean | undefined =>
  /^(true|yes|on)$/i.test(text) ? true : /^(false|no|off)$/i.test(text) ? false : undefined

/** The value of a key that no setting declares. A number that would not print back the same stays text. */
export const guessValue = (node: ConfigNode): Value => {
  if (node.kind === "list") return node.items.map(guessValue)
  if (node.kind === "map") return Object.fromEntries(Array.from(node.entries, ([key, item]) => [key, guessValue(item)]))
  if (node.text === null || !node.plain) return node.text
  const number = Number(node.text)
  const exact = String(number) === node.text && Math.abs(number) <= Number.MAX_SAFE_INTEGER
  return booleanOf(node.text) ?? (exact ? number : node.text)
}

/** The same tree with each scalar's text changed. */
export const mapText = (node: ConfigNode, change: (text: string) => string): ConfigNode => {
  if (node.kind === "scalar") return node.text === null ? node : { ...node, text: change(node.text) }
  if (node.kind === "list") return { ...node, items: node.items.map((item) => mapText(item, change)) }
  return { ...node, entries: new Map(Array.from(node.entries, ([key, item]) => [key, mapText(item, change)])) }
}
