import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { makeWorld } from "./world.js"

const gitEnvironment = {
  PATH: process.env.PATH,
  ...{ GIT_AUTHOR_NAME: "A", GIT_AUTHOR_EMAIL: "a@example.com", GIT_COMMITTER_NAME: "A" },
  ...{ GIT_COMMITTER_EMAIL: "a@example.com", GIT_CONFIG_NOSYSTEM: "1" }
}

export const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync("git", args, { cwd, env: gitEnvironment, encoding: "latin1", stdio: "pipe" })

/** Every name below a folder but `.git`, with its kind, mode and bytes. Names and bytes are Latin-1. */
export const treeOf = (root, below = "") =>
  Object.fromEntries(
    fs
      .readdirSync(Buffer.from(`${root}/${below}`, "latin1"), "latin1")
      .filter((name) => name !== ".git")
      .flatMap((name) => {
        const [relative, path] = [below + name, Buffer.from(`${root}/${below}${name}`, "latin1")]
        const stats = fs.lstatSync(path)
        const mode = (stats.mode & 0o7777).toString(8)
        if (stats.isSymbolicLink()) return [[relative, `link ${fs.readlinkSync(path, "latin1")}`]]
        if (stats.isFile()) return [[relative, `file ${mode} ${fs.readFileSync(path, "latin1")}`]]
        return [[relative, `folder ${mode}`], ...Object.entries(treeOf(root, `${relative}/`))]
      })
  )

/** A world whose project is a repository with `committed` in its one commit, and `loose` beside that. */
export const repositoryWorld = (committed, loose = {}, { config = "", variables } = {}) => {
  const world = makeWorld({ "hermes/config.yaml": `approvals: {mode: manual}\n${config}` }, variables)
  const project = world.path("project")
  const git = gitIn(project)
  const write = (files) => {
    for (const [name, content] of Object.entries(files)) world.write(`project/${name}`, content)
  }
  write(committed)
  git("init", "-qb", "main")
  git("add", "-A")
  git("commit", "-qm", "one", "--allow-empty")
  write(loose)
  return { ...world, project, git, put: write, tree: () => treeOf(project) }
}
