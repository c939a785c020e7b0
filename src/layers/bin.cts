/**
 * The executable. It runs the bundled command line with V8's code cache, which the build leaves beside the bundle, so
 * only the package's owner can write it. V8 rejects a cache made by another version, and then compiles as usual.
 */
import fs = require("node:fs")
import vm = require("node:vm")

const readCache = (path: string): Buffer | undefined => {
  try {
    return fs.readFileSync(path)
  } catch {
    return undefined
  }
}

/** `hermes run` uses much that no other command does. It has caches of its own, so that theirs stay small. */
const isRun = (): boolean => process.argv[process.argv[2] === "-p" ? 4 : 2] === "run"

const scripts = new Map<string, vm.Script>()
const loaded = new Map<string, { exports: unknown }>()

/** Loads a chunk of the bundle, each with a cache of its own. Anything else goes to Node. */
const load = (name: string): unknown => {
  if (name === "./importModule.js") return { importModule }
  if (!name.startsWith("./")) return module.require(name)
  const known = loaded.get(name)
  if (known !== undefined) return known.exports
  const filename = `${__dirname}/${name.slice(2)}`
  const script = new vm.Script(fs.readFileSync(filename, "latin1"), {
    filename,
    cachedData: (isRun() ? readCache(`${filename}.run.cache`) : undefined) ?? readCache(`${filename}.cache`)
  })
  const chunk = { exports: {} }
  scripts.set(filename, script)
  loaded.set(name, chunk)
  // Effect makes stack traces as it loads, and the first one costs a pass over the whole chunk.
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = 0
  try {
    script.runInThisContext()(chunk.exports, load, chunk, filename, __dirname)
  } finally {
    Error.stackTraceLimit = stackTraceLimit
  }
  return chunk.exports
}

/** A chunk is compiled as a plain script, which cannot `import()`. */
const importModule = (specifier: string): Promise<unknown> => import(specifier)

/** The hook's chunk is small, and reads the words itself. It says whether they were its own. */
const answersHook = (): boolean => {
  try {
    return (load("./guard.js") as { answer(): boolean }).answer()
  } catch (error) {
    // Any other status lets the agent's call through.
    process.exitCode = 2
    console.error(`BLOCKED. hermes guard cannot start (${error}). Tell the user to install hermes again.`)
    return true
  }
}

if (require.main === module && !(process.argv.includes("guard") && answersHook())) load("./main.js")

export = { load, scripts }
