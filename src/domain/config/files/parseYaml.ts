import * as Either from "effect/Either"
import type { Alias, CST, ParsedNode, YAMLError, YAMLMap } from "yaml"
import { Composer, isAlias, isScalar, isSeq, Lexer, Parser } from "yaml"
import type { ConfigNode, MapNode } from "./ConfigNode.js"
import { emptyMap, isNull } from "./ConfigNode.js"
import type { Problem } from "./Problem.js"
import { lineFinder, maxFileBytes } from "./Problem.js"

const maxDepth = 64
/** What aliases may add to a file. An alias counts its target's nodes at 16 bytes each, plus their text. */
const maxAliasBytes: number = maxFileBytes
const nodeBytes = 16

class Malformed {
  constructor(
    readonly offset: number,
    readonly message: string
  ) {}
}

const tooDeep: string = `values are nested more than ${maxDepth} deep. Flatten them.`

// The parser's own messages can quote the file, and the file can hold secrets.
const syntaxMessages: Readonly<Record<string, string>> = {
  TAB_AS_INDENT: "a tab is used for indentation. YAML needs spaces.",
  BAD_INDENT: "the indentation is wrong, or a bracket is not closed. Line up keys of the same level.",
  MISSING_CHAR: "a quote, bracket, comma or colon is missing. Check this line and the one above.",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an invalid escape. Use single quotes.",
  BAD_SCALAR_START: "a value starts with a reserved character. Put it in quotes.",
  BLOCK_AS_IMPLICIT_KEY:
    "a value contains a colon, or the next line is indented too far. Quote it or fix the indentation.",
  MULTILINE_IMPLICIT_KEY: "a key has no colon and space after it. Write `key: value`."
}

const describeSyntax = (error: YAMLError): Malformed =>
  new Malformed(error.pos[0], syntaxMessages[error.code] ?? "this is not valid YAML. Check its indentation and quotes.")

/** The library's tokens. It would read megabytes of brackets to the end before it objected to their depth. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser()
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme)
    if (parser.stack.length > 2 * maxDepth) throw new Malformed(parser.offset, tooDeep)
  }
  yield* parser.end()
}

/**
 * Scalars stay text (the failsafe schema). Duplicates, aliases and merge keys are left to `toNode`,
 * because the library's own handling takes quadratic time. Offsets are those of `text`.
 */
export const parseSyntax = (text: string): ParsedNode | null => {
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false })
  const [document, second] = composer.compose(tokensOf(text.replace(/\r(?!\n)/g, "\n")), true, text.length)
  if (document?.errors[0] !== undefined) throw describeSyntax(document.errors[0])
  if (second !== undefined)
    throw new Malformed(second.range[0], "a second YAML document starts here. Remove the `---` line.")
  return document?.contents ?? null
}

interface Measured {
  readonly node: ConfigNode
  readonly bytes: number
  readonly height: number
}

const toNode = (root: ParsedNode, lineAt: (offset: number) => number): ConfigNode => {
  // An anchor whose node is still being read maps to `undefined`: an alias to it is a cycle.
  const anchors = new Map<string, Measured | undefined>()
  let aliasBytes = 0

  const follow = (name: string, offset: number, depth: number): Measured => {
    if (!anchors.has(name)) throw new Malformed(offset, "an alias names no anchor. Quote a value that starts with `*`.")
    const target = anchors.get(name)
    if (target === undefined) throw new Malformed(offset, "an alias refers to its own container (a cycle). Remove it.")
    aliasBytes += target.bytes
    if (aliasBytes > maxAliasBytes) throw new Malformed(offset, "aliases expand past the 4 MiB limit. Use fewer.")
    if (depth + target.height > maxDepth) throw new Malformed(offset, tooDeep)
    return target
  }

  const container = (node: ConfigNode, children: ReadonlyArray<Measured>): Measured => ({
    node,
    bytes: children.reduce((sum, child) => sum + child.bytes, nodeBytes),
    height: children.reduce((most, child) => Math.max(most, child.height + 1), 1)
  })

  const readMap = (map: YAMLMap.Parsed, line: number, depth: number): Measured => {
    const own = new Map<string, ConfigNode>()
    const merged = new Map<string, ConfigNode>()
    const children: Array<Measured> = []
    for (const pair of map.items) {
      const offset = pair.key?.range[0] ?? map.range[0]
      const key = read(pair.key, lineAt(offset), depth + 1)
      if (key.node.kind !== "scalar") throw new Malformed(offset, "a key is a list or a map. Quote `{{…}}` values.")
      const value = read(pair.value, key.node.line, depth + 1)
      const name = key.node.text ?? "null"
      children.push(key, value)
      if (name === "<<" && key.node.plain) {
        for (const source of value.node.kind === "list" ? value.node.items : [value.node]) {
          if (source.kind !== "map") throw new Malformed(offset, "`<<` merges maps only. Point it at a map.")
          for (const [inherited, item] of source.entries) if (!merged.has(inherited)) merged.set(inherited, item)
        }
        continue
      }
      const first = own.get(name)
      if (first !== undefined) {
        throw new Malformed(offset, `duplicate key '${name}' (first on line ${first.line}). Keep one of them.`)
      }
      own.set(name, { ...value.node, line: key.node.line })
    }
    return container({ kind: "map", line, entries: merged.size === 0 ? own : new Map([...merged, ...own]) }, children)
  }

  const readContent = (source: Exclude<ParsedNode, Alias.Parsed>, depth: number): Measured => {
    const line = lineAt(source.range[0])
    if (isScalar(source)) {
      const text = String(source.value ?? "")
      const plain = source.type === "PLAIN" && source.tag !== "tag:yaml.org,2002:str"
      const node: ConfigNode = {
        kind: "scalar",
        line,
        plain,
        text: plain && /^(|~|null|Null|NULL)$/.test(text) ? null : text
      }
      return { node, bytes: nodeBytes + text.length, height: 0 }
    }
    if (!isSeq(source)) return readMap(source, line, depth)
    const items = source.items.map((item) => read(item, line, depth + 1))
    return container({ kind: "list", line, items: items.map((item) => item.node) }, items)
  }

  const read = (source: ParsedNode | null, line: number, depth: number): Measured => {
    if (source === null) return { node: { kind: "scalar", line, plain: true, text: null }, bytes: nodeBytes, height: 0 }
    if (depth > maxDepth) throw new Malformed(source.range[0], tooDeep)
    if (isAlias(source)) return follow(source.source, source.range[0], depth)
    if (source.anchor !== undefined) anchors.set(source.anchor, undefined)
    const measured = readContent(source, depth)
    if (source.anchor !== undefined) anchors.set(source.anchor, measured)
    return measured
  }

  return read(root, 1, 0).node
}

/** Parses one YAML value. */
export const parseYamlValue = (file: string, text: string): Either.Either<ConfigNode, Problem> => {
  const lineAt = lineFinder(text)
  try {
    const nul = text.indexOf("\0")
    if (nul !== -1) throw new Malformed(nul, "the file holds a NUL byte, so it is not text. Save it as UTF-8.")
    const root = parseSyntax(text)
    return Either.right(root === null ? emptyMap : toNode(root, lineAt))
  } catch (error) {
    if (!(error instanceof Malformed)) throw error
    const { offset, message } = error
    return Either.left({ file, line: lineAt(Math.min(offset, Math.max(0, text.trimEnd().length - 1))), message })
  }
}

/** Parses a `config.yaml`. An empty or comment-only file is an empty config. */
export const parseYaml = (file: string, text: string): Either.Either<MapNode, Problem> =>
  Either.flatMap(parseYamlValue(file, text), (node) => {
    if (node.kind === "map") return Either.right(node)
    if (isNull(node)) return Either.right(emptyMap)
    return Either.left({ file, line: node.line, message: "the file must be a map of `key: value` lines." })
  })
