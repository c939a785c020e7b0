import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { dockerVariables } from "./servers.js"
import { bubblewrap, docker, makeWorld } from "./world.js"

/** The test image has no git, so it borrows the host's. */
const hostPrograms = ["/usr", "/lib", "/lib64"].filter(fs.existsSync).map((path) => `${path}:${path}:ro`)

const dockerSettings = {
  docker_mount_cwd_to_workspace: true,
  docker_volumes: hostPrograms,
  docker_persist_across_processes: false
}

/** A world whose `project/` is a repository with one commit, and whose profile writes it from a sandbox. */
export const inRepository = (backend, { files = {}, untracked = {}, terminal = {} } = {}) => {
  const settings = { ...(backend === "docker" && dockerSettings), ...terminal }
  const world = makeWorld(
    { "hermes/config.yaml": JSON.stringify({ terminal: settings }), "project/src/a.txt": "a\n", ...files },
    { ...(backend === "docker" ? dockerVariables(docker) : bubblewrap), PATH: "/usr/bin:/bin" }
  )
  /** Runs shell text on the host, in the project. */
  const host = (command, cwd = "project") =>
    execFileSync("bash", ["-ec", command], {
      cwd: world.path(cwd),
      env: { PATH: "/usr/bin:/bin", HOME: world.path("home") },
      encoding: "utf8",
      stdio: "pipe"
    })
  host("git init -qb main; git config user.name A; git config user.email a@example.com; git add .; git commit -qm one")
  for (const [path, content] of Object.entries(untracked)) world.write(path, content)
  const start = (command, { flags = [], cwd = "project", ...options } = {}) =>
    world.start(["exec", "--yolo", ...flags, "--", command], { cwd: world.path(cwd), ...options })
  return {
    ...world,
    host,
    begin: start,
    exec: (command, options) => start(command, options).done,
    /** Every path in the project but git's objects. */
    listing: () => host("find . -path ./.git/objects -prune -o -print | sort")
  }
}

/** Shell text that prints each step that succeeds. */
export const succeeding = (steps) => steps.map((step) => `(${step}) 2>/dev/null && echo '${step}'`).join("; ")
