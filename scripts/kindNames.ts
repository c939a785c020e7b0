/** Only its own folder may compare the name of a backend, a guarded agent or a platform. Other code asks its row. */
import { builtInBackends } from "../src/domain/config/backendNames.js"
import { chatPlatforms } from "../src/domain/config/platformNames.js"
import { agents } from "../src/domain/guard/Agent.js"

interface Kind {
  readonly names: ReadonlyArray<string>
  /** Holds one folder for each, in any tier. */
  readonly folder: string
  readonly table: string
  /** Where the same words name something else. */
  readonly unrelated?: RegExp
}

const kinds: ReadonlyArray<Kind> = [
  {
    names: [...builtInBackends, "plugin"],
    folder: "sandbox",
    table: "sandbox/kinds.ts",
    unrelated: /^src\/domain\/(shell|approvals\/rules)\//
  },
  { names: agents, folder: "guard", table: "guard/kinds.ts", unrelated: /^src\/domain\/agent\// },
  { names: [...chatPlatforms, "webhook"], folder: "gateway", table: "config/platformNames.ts" }
]

/** An equality, a `case`, or a list that is searched on the spot. */
const comparison = /[!=]==\s*"\w+"|"\w+"\s*[!=]==|\bcase "\w+"|\[[^[\]]*\]\)?\s*\.(?:includes|has)\(/g

/** `sources` has the text of each file, by its path from the repository. */
export const nameFaults = (sources: ReadonlyMap<string, string>): Array<string> =>
  Array.from(sources).flatMap(([file, text]) => {
    const compared = (text.match(comparison) ?? []).join()
    return kinds.flatMap(({ names, folder, table, unrelated }) =>
      names
        .filter((name) => compared.includes(`"${name}"`) && !unrelated?.test(file))
        .filter((name) => !file.includes(`/${folder}/${name.split("_")[0]}/`))
        .map((name) => `${file} compares a name with "${name}". Ask its row in src/domain/${table}.`)
    )
  })
