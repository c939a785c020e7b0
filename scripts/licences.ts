import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import type { Metafile } from "esbuild"

const noticeOf = (folder: string): string => {
  const path = fileURLToPath(new URL(`../${folder}`, import.meta.url))
  const { name, version, license } = JSON.parse(readFileSync(`${path}/package.json`, "utf8"))
  const texts = readdirSync(path).filter((file) => /^(licen[cs]e|notice)/i.test(file))
  return [
    `${name} ${version} (${license ?? "see below"})`,
    ...texts.map((file) => readFileSync(`${path}/${file}`, "utf8"))
  ].join("\n\n")
}

/** Names the packages whose code is in a bundle, each with its version and licence. */
export const writeLicences = (directory: string, builds: ReadonlyArray<Metafile>): void => {
  const inputs = builds.flatMap(({ outputs }) => Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)))
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []))
  writeFileSync(
    `${directory}/LICENSES.txt`,
    [...folders]
      .sort()
      .map(noticeOf)
      .join(`\n${"-".repeat(80)}\n`)
  )
}
