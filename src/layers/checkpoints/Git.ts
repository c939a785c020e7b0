/** One repository, read by the host's git. It runs no hook, filter or `fsmonitor`, fetches nothing, and writes only when told to. */
import type { IndexFlag } from "../../domain/checkpoints/Checkpoint.js"
import type { Repository } from "../sandbox/project/repository.js"
import { repositoryAround } from "../sandbox/project/repository.js"
import { Refusal } from "./disk.js"
import { isOdd, toText } from "./names.js"
import type { Result } from "./programs.js"
import { runProgram } from "./programs.js"

export interface Tracked {
  /** Its mode and object. */
  readonly blob: string
  /** Git has been told not to look at its file. */
  readonly isUnwatched: boolean
  readonly flags: ReadonlyArray<IndexFlag>
}

export interface GitState {
  /** By absolute path. */
  readonly tracked: ReadonlyMap<string, Tracked>
  /** The two letters of `git status`, for the index and for the file, where either differs. */
  readonly status: ReadonlyMap<string, string>
}

interface Call {
  readonly cwd?: string
  readonly input?: Uint8Array
}

const inert: ReadonlyArray<string> = ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.quotePath=true"]

const mostPathspecs = 200

/** By the letter of `git ls-files -v`. */
const flagsByTag: Readonly<Record<string, ReadonlyArray<IndexFlag>>> = {
  S: ["skip-worktree"],
  s: ["skip-worktree", "assume-unchanged"],
  h: ["assume-unchanged"]
}

export class Git {
  readonly workTree: string
  private settings: Promise<ReadonlyMap<string, string>> | undefined

  /** With no `home`, the user's own settings do not count. */
  constructor(
    readonly repository: Repository,
    private readonly home: string | undefined
  ) {
    this.workTree = repository.workTree
  }

  static around(directory: string, home: string | undefined): Git | undefined {
    const repository = repositoryAround(directory)
    return repository && new Git(repository, home)
  }

  private start(settings: ReadonlyArray<string>, args: ReadonlyArray<string>, { cwd, input }: Call): Promise<Result> {
    const place = [`--git-dir=${this.repository.gitDirectory}`, `--work-tree=${this.workTree}`]
    const variables = { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" }
    return runProgram("git", [...settings.flatMap((each) => ["-c", each]), ...place, ...args], {
      cwd: cwd ?? this.workTree,
      variables: this.home === undefined ? variables : { ...variables, HOME: this.home },
      input
    })
  }

  config(): Promise<ReadonlyMap<string, string>> {
    this.settings ??= this.start(inert, ["config", "-z", "--list"], {}).then((result) => {
      const lines = toText(this.checked("config", result)).split("\0")
      return new Map(lines.map((line) => line.split(/\n(.*)/s, 2) as [string, string]))
    })
    return this.settings
  }

  private checked(verb: string, { status, stdout, stderr }: Result): Buffer {
    if (status !== 0) throw new Refusal(`git ${verb} failed in ${this.workTree}: ${stderr.trim().split("\n")[0]}`)
    return stdout
  }

  /** Git has no switch for all filters, so each is blanked by name. */
  async attempt(args: ReadonlyArray<string>, call: Call = {}): Promise<Result> {
    const programs = [...(await this.config()).keys()].filter((key) => /^(filter|hook)\..*\./s.test(key))
    if (programs.some((key) => key.includes("="))) throw new Refusal("A git filter or hook has `=` in its name.")
    const off = programs.map((key) => (key.startsWith("hook") ? key.replace(/[^.]*$/, "event=") : `${key}=`))
    return this.start([...inert, ...off], args, call)
  }

  async run(args: ReadonlyArray<string>, call: Call = {}): Promise<Buffer> {
    return this.checked(args[0] ?? "", await this.attempt(args, call))
  }

  /** The records of an output that ends each with a NUL. */
  async records(args: ReadonlyArray<string>, call: Call = {}): Promise<Array<string>> {
    return toText(await this.run(args, call))
      .split("\0")
      .slice(0, -1)
  }

  /** The output's one line, or nothing if git says no. */
  async line(...args: ReadonlyArray<string>): Promise<string | undefined> {
    const { status, stdout } = await this.attempt(args)
    return status === 0 ? toText(stdout).trim() : undefined
  }

  commit(name: string): Promise<string | undefined> {
    return this.line("rev-parse", "--verify", "--quiet", `${name}^{commit}`)
  }

  branch(): Promise<string | undefined> {
    return this.line("symbolic-ref", "--quiet", "HEAD")
  }

  /** Each file's two letters and absolute path. */
  async status(more: ReadonlyArray<string>, call: Call = {}): Promise<Map<string, string>> {
    const lines = await this.records(
      ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", ...more],
      call
    )
    return new Map(lines.map((line) => [`${this.workTree}/${line.slice(3)}`, line.slice(0, 2)]))
  }

  async state(pathspecs: ReadonlyArray<string>, cwd: string = this.workTree): Promise<GitState> {
    const [lines, status] = await Promise.all([
      this.records(["ls-files", "--stage", "-v", "-z", "--full-name", "--", ...pathspecs], { cwd }),
      this.status(["--untracked-files=no", "--", ...pathspecs], { cwd })
    ])
    const tracked = lines.map((line): [string, Tracked] => [
      `${this.workTree}/${line.slice(line.indexOf("\t") + 1)}`,
      {
        blob: line.slice(2, line.indexOf("\t") - 2),
        isUnwatched: /^[a-zS]/.test(line),
        flags: flagsByTag[line.charAt(0)] ?? []
      }
    ])
    return { tracked: new Map(tracked), status }
  }

  /** The state of at least these absolute paths, and of all below them. */
  stateOf(paths: ReadonlyArray<string>): Promise<GitState> {
    const isWhole = paths.length > mostPathspecs || paths.some((path) => isOdd(path) || path === this.workTree)
    return this.state(isWhole ? [] : paths.map((path) => `:(literal)${path.slice(this.workTree.length + 1)}`))
  }
}
