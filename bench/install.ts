/** The room that the package takes in a new project, with all that npm installs for it. */
import { execFileSync } from "node:child_process"
import { mkdirSync, writeFileSync } from "node:fs"
import { repository } from "../scripts/buildCli.js"
import type { Row } from "./measure.js"

const mostMegabytes = 80

export const installSize = async (scratch: string): Promise<Array<Row>> => {
  const project = `${scratch}/install`
  mkdirSync(project)
  writeFileSync(`${project}/package.json`, "{}")
  const run = (program: string, ...args: Array<string>): string =>
    execFileSync(program, args, { cwd: project, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] }).trim()
  const tarball = run("npm", "pack", "--ignore-scripts", repository).split("\n").at(-1)
  run("npm", "install", "--prefer-offline", "--no-audit", `./${tarball}`)
  const megabytes = (path: string): number => Number.parseInt(run("du", "-sk", path), 10) / 1024
  const [all, effect] = [megabytes("node_modules"), megabytes("node_modules/effect")]
  return [
    {
      name: "A default install, on disk",
      measured: `${all.toFixed(0)} MB`,
      baseline: `Of that, \`effect\`: ${effect.toFixed(0)} MB`,
      result: `${(all / effect).toFixed(1)}×`,
      target: { text: `at most ${mostMegabytes} MB`, met: all <= mostMegabytes }
    }
  ]
}
