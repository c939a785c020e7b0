/** What is looked at to tell whether an agent loads a hook. */
import { parse } from "jsonc-parser"
import type { Fields } from "./agentTools.js"
import { isFields } from "./agentTools.js"
import type { Found } from "./HookFormat.js"
import type { Machine } from "./settingsFiles.js"

export interface AgentDisk {
  /** Absent when the file is missing or cannot be read. */
  readonly text: (path: string) => string | undefined
  readonly exists: (path: string) => boolean
  readonly list: (directory: string) => ReadonlyArray<string>
  /** The path itself, if it does not exist. */
  readonly realPath: (path: string) => string
  /** Whether root owns the file and each folder above it, and nobody else may write them. */
  readonly isRootOnly: (path: string) => boolean
  readonly sha256: (text: string) => string
}

export interface AgentView {
  /** Its `cwd` is the folder that the agent would be started in. */
  readonly machine: Machine
  readonly disk: AgentDisk
  readonly isSystem: boolean
  /** The file that holds the hook, and the hook's place in it. */
  readonly file: string
  readonly hook: Found
}

export interface Obstacle {
  /** `waiting` is a step that the agent asks its user for. With `partial` the hook runs here, but not for everything. */
  readonly effect: "off" | "waiting" | "partial"
  /** Whole sentences: the cause, and then the fix. */
  readonly message: string
}

export interface SettingsFile {
  readonly path: string
  readonly content: Fields
}

export const off = (message: string): Obstacle => ({ effect: "off", message })

export const isYes = (value: unknown): boolean => /^(1|true|yes|on)$/i.test(`${value}`.trim())

export const offByVariable = ({ machine }: AgentView, name: string): Array<Obstacle> =>
  isYes(machine.environment[name]) ? [off(`${name} switches it off. Unset that variable.`)] : []

export const fieldAt = (value: unknown, ...keys: ReadonlyArray<string | number>): unknown =>
  keys.reduce<unknown>((inner, key) => (typeof inner === "object" ? (inner as Fields | null)?.[key] : undefined), value)

/** One that is missing or is no object is empty. */
export const jsonFile = ({ text }: AgentDisk, path: string): SettingsFile => {
  const content: unknown = parse(text(path) ?? "")
  return { path, content: isFields(content) ? content : {} }
}

/** The last of these files that sets a key, if it sets it to `value`. */
export const lastSetting = (
  files: ReadonlyArray<SettingsFile>,
  value: unknown,
  ...keys: ReadonlyArray<string>
): SettingsFile | undefined => {
  const last = files.findLast(({ content }) => fieldAt(content, ...keys) !== undefined)
  return fieldAt(last?.content, ...keys) === value ? last : undefined
}

/** The folders from the repository's root down to `cwd`. Outside a repository, `cwd` alone. */
export const projectFolders = ({ machine: { cwd }, disk }: AgentView): Array<string> => {
  const folders = cwd.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"))
  return folders.slice(folders.findLastIndex((folder) => disk.exists(`${folder}/.git`)))
}
