/** What the arguments of agents' tools mean. A reader gives no result for arguments that do not fit. */
import { joinArgv } from "../text/shellWords.js"
import type { Action, FileAction, ShownLines, WebAction } from "./ToolCall.js"

export type Fields = Readonly<Record<string, unknown>>

export type Reader = (input: Fields) => ReadonlyArray<Action> | undefined

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** Versions of an agent differ in their names for an argument, so all that are given count. */
export const given = (input: Fields, names: string): Array<unknown> =>
  names
    .split(" ")
    .flatMap((name) => input[name] ?? [])
    .filter((value) => value !== "")

export const areTexts = (values: ReadonlyArray<unknown>): values is Array<string> =>
  values.every((value) => typeof value === "string" && !value.includes("\0"))

/** No system opens a longer one. */
const longestPath = 4096

export const arePaths = (values: ReadonlyArray<unknown>): values is Array<string> =>
  areTexts(values) && values.every(({ length }) => length <= longestPath)

const pathNames = "file_path path absolute_path notebook_path target_file target_notebook"
const directoryNames = "path file_path dir_path target_directory"

export const shell: Reader = (input) => {
  const { command: written } = input
  const command = Array.isArray(written) && written.length > 0 && areTexts(written) ? joinArgv(written) : written
  const directories = given(input, "dir_path directory workdir working_directory cwd")
  if (typeof command !== "string" || !arePaths(directories)) return undefined
  return [{ kind: "shell", command, directory: directories[0] }]
}

const file =
  (...accesses: ReadonlyArray<FileAction["access"]>): Reader =>
  (input) => {
    const paths = given(input, pathNames)
    if (paths.length === 0 || !arePaths(paths)) return undefined
    return paths.flatMap((path) => accesses.map((access) => ({ kind: "file", access, path }) as const))
  }

export const read: Reader = file("read")
export const write: Reader = file("write")
/** An edit shows the lines around it. */
export const edit: Reader = file("read", "write")

export const search =
  (
    shown: ((input: Fields, globs: ReadonlyArray<string>) => ShownLines | undefined) | undefined,
    globNames: string,
    spread = (glob: string): Array<string> => [glob]
  ): Reader =>
  (input) => {
    const [directories, globs] = [given(input, directoryNames), given(input, globNames)]
    if (!arePaths(directories) || !arePaths(globs)) return undefined
    return (directories.length === 0 ? ["."] : directories).map((directory) => ({
      kind: "search",
      readsContent: shown !== undefined,
      shows: shown?.(input, globs.flatMap(spread)),
      directory,
      globs: globs.flatMap(spread)
    }))
  }

/** ripgrep's filters: several may be given in one text, `!` excludes, and one without a slash fits at any depth. */
const filters = (text: string): Array<string> =>
  text
    .split(/\s+/)
    .flatMap((part) => (part.includes("{") ? [part] : part.split(",")))
    .filter((part) => part !== "" && !part.startsWith("!"))
    .map((part) => (part.includes("/") ? part.replace(/^\/+/, "") : `**/${part}`))

/** `showsLines` says whether these arguments ask for lines, and not for names or counts. */
export const grep = (showsLines: (input: Fields) => boolean): Reader =>
  search(
    (input, globs) => {
      const text = typeof input.pattern === "string" ? input.pattern : ""
      const pattern = input.fixed_strings === true ? text.replace(/\W/g, "\\$&") : text
      // To ripgrep, a glob counts for more than an ignore file.
      return showsLines(input) ? { pattern, readsIgnored: globs.length > 0 || input.no_ignore === true } : undefined
    },
    "glob include include_pattern",
    filters
  )

export const list: Reader = search(undefined, "pattern glob_pattern")

export const onTheWeb = (kind: WebAction["kind"], texts: ReadonlyArray<unknown>): Array<Action> | undefined =>
  texts.length > 0 && areTexts(texts) ? texts.map((text) => ({ kind, text })) : undefined

export const fetchUrl: Reader = (input) => onTheWeb("url", given(input, "url urls"))

export const searchWeb: Reader = (input) => onTheWeb("query", given(input, "query search_term"))

/**
 * Gives a reader only these arguments, so that one which the agent ignores cannot mislead it. `path=folder,dir` gives
 * `folder` and `dir` under the name `path`.
 */
export const taking =
  (names: string, reader: Reader): Reader =>
  (input) =>
    reader(
      Object.fromEntries(
        names.split(" ").map((each) => {
          const [name = "", from = name] = each.split("=")
          const values = from.split(",").flatMap((source) => (input[source] === undefined ? [] : [input[source]]))
          return [name, values.length > 1 ? values.flat() : values[0]]
        })
      )
    )

export const toolTable = (readers: Readonly<Record<string, Reader>>): ReadonlyMap<string, Reader> =>
  new Map(Object.entries(readers))
