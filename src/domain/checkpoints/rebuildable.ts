/** Folders that a tool makes again. One that holds a tracked file never counts, and neither does being ignored. */

const list = (names: string): ReadonlyArray<string> => names.trim().split(/\s+/)

export const rebuildableNames: ReadonlyArray<string> = list(`
  node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .eggs .gradle .next .nuxt
  .turbo .parcel-cache .svelte-kit .angular .vite .docusaurus .sass-cache .nyc_output .dart_tool .zig-cache .stack-work`)

/** Such a name could be anything, so the tool's own marker must be in the folder. */
const markers: ReadonlyArray<readonly [name: RegExp, marker: string]> = [
  [/^\.?(venv|env|virtualenv)[\d.]*$/, "pyvenv.cfg"],
  [/^(target|\.cache)$/, "CACHEDIR.TAG"],
  [/\.egg-info$/, "PKG-INFO"]
]

export const isRebuildable = (name: string, holds: (marker: string) => boolean): boolean =>
  rebuildableNames.includes(name) || markers.some(([pattern, marker]) => pattern.test(name) && holds(marker))

/** Where git ignores it, such a folder holds a build's output. That is saved, and spares the question. */
export const isOutputFolder = (name: string): boolean =>
  /^(dist|build|_build|out|target|obj|coverage|htmlcov|\.output|storybook-static)$/.test(name)

export const isOutputFile = (path: string): boolean => /\.py[co]$|\.tsbuildinfo$|\/\.(DS_Store|eslintcache)$/.test(path)

export const isDatabase = (path: string): boolean => /\.(db|sqlite3?|duckdb|mdb|rdb)(-wal|-journal)?$/i.test(path)
