// @ts-check
/** For the image's build: makes each peer dependency a real one, at the tested version, so that `npm prune` keeps it. */
import { readFileSync, writeFileSync } from "node:fs"

const { peerDependencies, peerDependenciesMeta: _, ...manifest } = JSON.parse(readFileSync("package.json", "utf8"))
for (const name of Object.keys(peerDependencies)) {
  manifest.dependencies[name] = manifest.devDependencies[name]
  delete manifest.devDependencies[name]
}
writeFileSync("package.json", `${JSON.stringify(manifest, null, 2)}\n`)
