import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import { approvalPolicy } from "../../src/domain/approvals/ApprovalPolicy.js"
import { describeProblem } from "../../src/domain/config/files/Problem.js"
import { dotenvFormat, toSourceFile, yamlFormat } from "../../src/domain/config/files/SourceFile.js"
import { readManaged } from "../../src/domain/config/Managed.js"
import { resolve } from "../../src/domain/config/resolve.js"
import { toPolicy } from "../../src/domain/policy/TerminalPolicy.js"

export const unreadable = { state: "unreadable", cause: "permission denied" }

/** Text or bytes are a file's content, `undefined` is no file, and anything else is what reading it gave. */
export const asRead = (content) => {
  if (content === undefined) return { state: "absent" }
  return content.state === undefined ? { state: "read", bytes: Buffer.from(content) } : content
}

const filesIn = (directory, config, env) => ({
  config: toSourceFile(yamlFormat, `${directory}/config.yaml`, asRead(config)),
  env: toSourceFile(dotenvFormat, `${directory}/.env`, asRead(env))
})

const overrides = (values, via) => Object.entries(values).map(([key, value]) => ({ key, value: String(value), via }))

/** The resolver and the policy on files that exist only in memory. */
export const resolveFrom = ({
  config,
  env,
  managedConfig,
  managedEnv,
  project,
  enforce = false,
  shell = {},
  overlay = {},
  flags = {},
  launch = true,
  supervised = false,
  cwd = "/project",
  lastManaged,
  auth,
  borrowedLogin,
  fetched
}) => {
  const location = { directory: "/managed", exists: true, enforce, warnings: [] }
  const resolution = resolve({
    files: filesIn("/profile", config, env),
    managed: readManaged(location, filesIn("/managed", managedConfig, managedEnv), lastManaged),
    auth,
    borrowedLogin,
    fetched,
    environment: shell,
    launch: launch
      ? {
          project: toSourceFile(dotenvFormat, "/project/.env", asRead(project)),
          overlay: overrides(overlay, "--set"),
          flags: overrides(flags, "--flag")
        }
      : undefined
  })
  const host = {
    cwd,
    home: shell.HOME ?? "/home/u",
    accountHome: "/home/u",
    uid: 1000,
    gid: 1000,
    root: "/profile",
    pid: 4100,
    program: "/usr/bin/node /opt/hermes.cjs",
    supervised
  }
  const input = { resolution, profile: { name: "default", directory: "/profile" }, host, isLaunchProfile: launch }
  const built = toPolicy(input)
  const policy = Either.getOrUndefined(built)
  return {
    input,
    resolution,
    settings: resolution.settings,
    problems: resolution.problems.map(describeProblem),
    warnings: resolution.warnings.map(describeProblem),
    policy,
    approvals: approvalPolicy(input),
    unavailable: Either.getOrUndefined(Either.flip(built)),
    /** What a command would get. */
    child:
      policy && Object.fromEntries(Array.from(policy.environment, ([name, value]) => [name, Redacted.value(value)])),
    variable: (name) =>
      resolution.variables.has(name) ? Redacted.value(resolution.variables.get(name).value) : undefined
  }
}

const utf32 = (text, littleEndian) =>
  Buffer.concat(
    Array.from(text, (character) => {
      const unit = Buffer.alloc(4)
      unit.writeUInt32BE(character.codePointAt(0))
      return littleEndian ? unit.reverse() : unit
    })
  )

/** The same text as different editors save it. */
export const savedAs = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  CR: (text) => Buffer.from(text.replaceAll("\n", "\r")),
  "UTF-16LE with a BOM and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16BE with a BOM": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()
}

/** Forms that nothing declares, or that we do not read. */
export const savedUnreadably = {
  "UTF-16LE with no BOM": (text) => Buffer.from(text, "utf16le"),
  "UTF-16BE with no BOM": (text) => Buffer.from(text, "utf16le").swap16(),
  "UTF-32LE with a BOM": (text) => utf32(`\ufeff${text}`, true),
  "UTF-32BE": (text) => utf32(text, false),
  "Latin-1": (text) => Buffer.from(text, "latin1")
}
