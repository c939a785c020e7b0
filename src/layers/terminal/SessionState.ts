import * as Redacted from "effect/Redacted"
import type { ExportChanges, Exports, ShellState } from "../../domain/terminal/ShellState.js"
import {
  changesBetween,
  enterScript,
  exportScript,
  isCarried,
  parseState,
  withChanges
} from "../../domain/terminal/ShellState.js"
import { resolvePath } from "../../domain/text/paths.js"
import { fromBytes } from "../../domain/text/shellWords.js"
import type { Invocation } from "./Shell.js"
import { asGiven, givenLine } from "./shellScript.js"
import { extendPath } from "./startupPath.js"

/** What a command starts from, before the session's own changes. */
export interface BaseState {
  readonly fresh: ShellState
  readonly environment: ReadonlyMap<string, Redacted.Redacted<string>>
  readonly startDirectory: string
  readonly pathEntries: ReadonlyArray<string>
  /** Whether the shell leaves out of its reports the values that it was given. */
  readonly isDiscreet: boolean
}

export interface Prepared extends ShellState {
  readonly base: BaseState
  readonly provided: Exports
  readonly start: string
  /** The session's own directory, when the command runs in another. */
  readonly returnsTo?: string
  /** The same object for as long as nothing changes, so that the shell is not sent it again. */
  readonly setup: Invocation["setup"]
}

export const providedBy = ({ fresh, environment, pathEntries }: BaseState): Exports => {
  const provided = new Map(fresh.exports)
  for (const [name, value] of environment) if (isCarried(name)) provided.set(name, Redacted.value(value))
  return provided.set("PATH", extendPath(provided.get("PATH"), pathEntries))
}

const unreported = ({ environment, isDiscreet }: BaseState): Exports =>
  new Map(
    [...(isDiscreet ? environment : [])]
      .filter(([name]) => isCarried(name))
      .map(([name, value]) => [name, Redacted.value(value)])
  )

export const setupFor = (base: BaseState, state: ShellState, known = ""): Invocation["setup"] => ({
  exports: `${givenLine(unreported(base))}${exportScript(base.fresh.exports, state.exports)}`,
  enter: enterScript(state),
  known
})

const sameBasis = (left: BaseState, right: BaseState): boolean =>
  (Object.keys(left) as Array<keyof BaseState>).every((part) => left[part] === right[part])

/**
 * A session's directory and exports. Exports are kept as changes to what the policy provides, so that a rotated
 * secret or a withdrawn grant takes effect on the next command.
 */
export class SessionState {
  private changes: ExportChanges = new Map()
  private last: Prepared | undefined

  get isKnown(): boolean {
    return this.last !== undefined
  }

  /** With a `directory`, the command is a visit there. */
  prepare(base: BaseState, directory?: string): Prepared {
    const here = this.current(base)
    if (directory === undefined) return here
    const cwd = resolvePath(directory, { cwd: here.cwd, home: here.exports.get("HOME") ?? base.fresh.cwd })
    return { ...here, cwd, setup: setupFor(base, { cwd, exports: here.exports }), returnsTo: here.cwd }
  }

  private current(base: BaseState): Prepared {
    if (this.last !== undefined && sameBasis(this.last.base, base)) return this.last
    const provided = providedBy(base)
    const start = resolvePath(base.startDirectory, {
      cwd: base.fresh.cwd,
      home: provided.get("HOME") ?? base.fresh.cwd
    })
    return this.moveTo({ base, provided, start }, this.last?.start === start ? this.last.cwd : start)
  }

  /** Takes in what a command left behind. */
  absorb(prepared: Prepared, report: string): void {
    const state = parseState(report)
    if (state === undefined) return
    const given = [...unreported(prepared.base)].filter(([name]) => state.exports.get(name) === asGiven)
    this.changes = changesBetween(prepared.provided, new Map([...state.exports, ...given]))
    if (prepared.returnsTo === undefined) this.moveTo(prepared, state.cwd, fromBytes(report))
    else this.moveTo(prepared, prepared.returnsTo)
  }

  /** After the directory could not be entered. Says where the session is now, unless there is nowhere else. */
  leave(prepared: Prepared): string | undefined {
    const { cwd } = this.moveTo(prepared, prepared.returnsTo ?? prepared.start)
    return cwd === prepared.cwd ? undefined : cwd
  }

  private moveTo(
    { base, provided, start }: Omit<Prepared, "cwd" | "exports" | "setup">,
    cwd: string,
    known?: string
  ): Prepared {
    const exports = withChanges(provided, this.changes)
    this.last = { base, provided, start, cwd, exports, setup: setupFor(base, { cwd, exports }, known) }
    return this.last
  }
}
