/** Each agent's own tools, and what their arguments mean. A reader gives no result for arguments that do not fit. */
import { joinArgv } from "../text/shellWords.js"
import type { Agent } from "./Agent.js"
import { patchActions } from "./patchActions.js"
import type { Action, FileAction, ShownLines, WebAction } from "./ToolCall.js"

export type Fields = Readonly<Record<string, unknown>>

export type Reader = (input: Fields) => ReadonlyArray<Action> | undefined

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** Versions of an agent differ in their names for an argument, so all that are given count. */
const given = (input: Fields, names: string): Array<unknown> =>
  names
    .split(" ")
    .flatMap((name) => input[name] ?? [])
    .filter((value) => value !== "")

const areTexts = (values: ReadonlyArray<unknown>): values is Array<string> =>
  values.every((value) => typeof value === "string" && !value.includes("\0"))

/** No system opens a longer one. */
const longestPath = 4096

const arePaths = (values: ReadonlyArray<unknown>): values is Array<string> =>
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
const write = file("write")
/** An edit shows the lines around it. */
const edit = file("read", "write")

const search =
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
const grep = (showsLines: (input: Fields) => boolean): Reader =>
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

/** Of ripgrep's file types, only these have a secret file's name among them. */
const claudeGrep = grep(
  ({ output_mode, type }) => output_mode === "content" && /^(all|sh|json|toml|txt|)$/.test(`${type ?? ""}`)
)

const geminiGrep = grep((input) => input.names_only !== true)

const readMany = search(
  ({ file_filtering_options: options }) => ({
    pattern: "",
    readsIgnored: isFields(options) && options.respect_git_ignore === false
  }),
  "include paths"
)

const list = search(undefined, "pattern glob_pattern")

const patch: Reader = ({ command, input, patch: text = command ?? input }) => {
  const actions = typeof text === "string" ? patchActions(text) : []
  return actions.length > 0 && arePaths(actions.map(({ path }) => path)) ? actions : undefined
}

const filesIn = (access: FileAction["access"], paths: ReadonlyArray<unknown>): Array<Action> | undefined =>
  arePaths(paths) ? paths.map((path) => ({ kind: "file", access, path })) : undefined

/** A tool that uploads the files in these arguments, and may be called with none. */
const send =
  (names: string): Reader =>
  (input) =>
    filesIn("deliver", given(input, names))

/** `files` lists the sources, or maps each published path to one. They start at `root`. */
const artifact: Reader = (input) => {
  const { files, root } = input
  const sources = (isFields(files) ? Object.values(files) : [files].flat())
    .map((entry) => (isFields(entry) ? (entry.from ?? entry.path) : entry))
    .filter((source) => source !== undefined && source !== null)
  const named = [...given(input, "file_path file_paths"), ...sources]
  const rooted =
    typeof root === "string" ? named.map((path) => (/^[/~]/.test(`${path}`) ? path : `${root}/${path}`)) : []
  const [sent, saved] = [filesIn("deliver", [...named, ...rooted]), filesIn("write", given(input, "out_dir"))]
  return sent && saved && [...sent, ...saved]
}

const onTheWeb = (kind: WebAction["kind"], texts: ReadonlyArray<unknown>): Array<Action> | undefined =>
  texts.length > 0 && areTexts(texts) ? texts.map((text) => ({ kind, text })) : undefined

const fetchUrl: Reader = (input) => onTheWeb("url", given(input, "url urls"))

const searchWeb: Reader = (input) => onTheWeb("query", given(input, "query search_term"))

const withoutPunctuation = (url: string): string => {
  let end = url.length
  while (/[.,;:!?)>"'`]/.test(url.charAt(end - 1))) end--
  return url.slice(0, end)
}

/** Gemini CLI takes one URL, or fetches each in a prompt. */
const fetchInPrompt: Reader = (input) => {
  const prompts = given(input, "prompt")
  if (!areTexts(prompts)) return undefined
  const written = prompts.flatMap((prompt) => prompt.match(/https?:\/\/\S+/gi) ?? []).map(withoutPunctuation)
  const urls = [...given(input, "url"), ...written]
  const [fetched, sent] = [onTheWeb("url", urls), onTheWeb("query", prompts) ?? []]
  return fetched ? [...fetched, ...sent] : urls.length === 0 && sent.length > 0 ? sent : undefined
}

/** It watches a command or a WebSocket, which starts as an HTTP request. */
const monitor: Reader = (input) => {
  if (input.command !== undefined || !isFields(input.ws)) return shell(input)
  return typeof input.ws.url === "string" ? onTheWeb("url", [input.ws.url.trim().replace(/^ws/i, "http")]) : undefined
}

const table = (readers: Readonly<Record<string, Reader>>): ReadonlyMap<string, Reader> =>
  new Map(Object.entries(readers))

export const agentTools: Readonly<Record<Agent, ReadonlyMap<string, Reader>>> = {
  claude: table({
    Bash: shell,
    PowerShell: shell,
    Monitor: monitor,
    Read: read,
    NotebookRead: read,
    Write: write,
    Edit: edit,
    MultiEdit: edit,
    NotebookEdit: edit,
    Grep: claudeGrep,
    Glob: list,
    LS: list,
    WebFetch: fetchUrl,
    WebSearch: searchWeb,
    SendUserFile: send("files file_path"),
    SendUserMessage: send("attachments"),
    SendFile: send("files"),
    Artifact: artifact,
    ArtifactData: send("file_path"),
    Projects: send("local_path")
  }),
  codex: table({ Bash: shell, apply_patch: patch, view_image: read }),
  gemini: table({
    run_shell_command: shell,
    read_file: read,
    read_many_files: readMany,
    write_file: write,
    replace: edit,
    grep_search: geminiGrep,
    search_file_content: geminiGrep,
    glob: list,
    list_directory: list,
    web_fetch: fetchInPrompt,
    google_web_search: searchWeb
  }),
  cursor: table({
    Shell: shell,
    Read: read,
    Write: write,
    Delete: write,
    Edit: edit,
    StrReplace: edit,
    EditNotebook: edit,
    Grep: grep((input) => (input.output_mode ?? "content") === "content"),
    Glob: list,
    List: list,
    WebFetch: fetchUrl,
    WebSearch: searchWeb
  })
}
