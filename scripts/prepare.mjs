// @ts-check
/**
 * npm's `prepare`: builds the package. It is plain JavaScript, since it also runs where nothing is installed yet.
 *
 * For a git URL, npm makes a temporary clone, runs `npm install` in it, and then packs it. Both steps run this script.
 * Under `--global` that inner install is global too (npm/cli#6984, npm/cli#8440). It installs no build tool, and puts a
 * link to the clone where the package belongs, so that the package would be deleted with the clone.
 */
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { fileURLToPath } from "node:url"

const repository = fileURLToPath(new URL("..", import.meta.url))
const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_: cloned } = process.env

/** @type {(...args: Array<string>) => void} */
const npm = (...args) => {
  // The calling npm passes its flags on in the environment.
  const here = ["--global=false", "--location=project", "--no-package-lock-only", "--no-dry-run"]
  const { status } = spawnSync("npm", [...args, ...here], { cwd: repository, stdio: "inherit" })
  if (status !== 0) process.exit(status ?? 1)
}

/**
 * `bundleDependencies` in package.json is there for this: npm unpacks such a package before its dependencies, so none is
 * being written into the folder while the link stands in for it.
 * @type {() => void}
 */
const restoreGlobalFolder = () => {
  const folder = `${prefix}/lib/node_modules/${name}`
  if (!fs.existsSync(folder) || !fs.lstatSync(folder).isSymbolicLink()) return
  if (fs.realpathSync(folder) !== fs.realpathSync(repository)) return
  fs.unlinkSync(folder)
  fs.mkdirSync(folder)
}

/** Spares the second step a second build. */
const builtMark = `${repository}node_modules/.built-to-pack`

if (fs.existsSync(builtMark)) fs.rmSync(builtMark)
else {
  if (cloned) restoreGlobalFolder()
  if (!fs.existsSync(`${repository}node_modules/tsx`)) npm("ci", "--include=dev", "--ignore-scripts", "--no-audit")
  npm("run", "--silent", "build")
  if (cloned) fs.writeFileSync(builtMark, "")
}
