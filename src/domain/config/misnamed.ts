/** Files that were meant as policy, and that nothing reads because of their name. */

import { emptyMap } from "./files/ConfigNode.js"
import type { Problem } from "./files/Problem.js"
import type { ConfigFiles } from "./files/SourceFile.js"

const notRead = "this file is not read."

const meanings: ReadonlyArray<readonly [string, RegExp]> = [
  ["config.yaml", /^config(\.(ya?ml|json|toml))?(\.txt)?$/i],
  [".env", /^\.?env(\.txt)?$/i],
  ["enforce", /^\.?enforced?(\.\w+)?$/i]
]

/** Beside the right name a file may be anything. A managed `config.yml` is always a slip: it holds pins that are lost. */
export const misnamedFiles = (directory: string, names: ReadonlyArray<string>, isManaged: boolean): Array<Problem> =>
  meanings
    .filter(([meant]) => isManaged || meant !== "enforce")
    .flatMap(([meant, slips]) =>
      names
        .filter((name) => slips.test(name) && (!names.includes(meant) || (isManaged && name === "config.yml")))
        .map((name) => ({
          file: `${directory}/${name}`,
          message: `${notRead} ${names.includes(meant) ? "Merge it into" : "Name it"} ${meant}.`
        }))
    )

/** What stands for the config of a profile that has only a `config.yml`, which may be where its sandbox is chosen. */
export const misnamedConfig = (directory: string): ConfigFiles["config"] => {
  const path = `${directory}/config.yml`
  return {
    path,
    state: "malformed",
    content: emptyMap,
    problem: { file: path, message: `${notRead} Name it config.yaml.` }
  }
}
