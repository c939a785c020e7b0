/** Rules of one's own, each with whose it is. The profile's, the administrator's and the projects' all add up. */
import type { Leaf } from "../config/ConfigLayer.js"
import type { SourceFile } from "../config/files/SourceFile.js"
import type { WrittenRule } from "../config/ownRules.js"
import type { ProjectRules } from "../config/projectRules.js"
import type { RuleSource } from "../config/RuleSource.js"
import { askAdministrator } from "../config/RuleSource.js"
import { projectRulesFile } from "../host/agentFiles.js"

export interface OwnRule extends WrittenRule {
  readonly owner: "managed" | "profile" | "project"
  /** What an approval of it is kept under. An id would not do: a project could pick that of another rule. */
  readonly key: string
  readonly source: RuleSource
  /** The project that a relative `in` starts from. Without one, it may start in any folder. */
  readonly root: string | undefined
  /** What `~` means in `in`. */
  readonly home: string
}

export type RulesFile = SourceFile<ProjectRules>

/** What the disk says of the directories that a command runs in. */
export interface Projects {
  /** The rules files in those directories and above them. */
  readonly files: ReadonlyArray<RulesFile>
  /** The other paths of a directory: where its links lead, and where a mounted one is on the host. */
  readonly aliases: ReadonlyMap<string, ReadonlyArray<string>>
  /** What `~` means in those files. */
  readonly home: string
}

export const noProjects: Projects = { files: [], aliases: new Map(), home: "/" }

/** `layers` come weakest first, and the administrator's rules come out first. */
export const configuredRules = (
  layers: ReadonlyArray<Leaf>,
  { home, accountHome }: { readonly home: string; readonly accountHome: string }
): Array<OwnRule> =>
  layers.toReversed().flatMap(({ key, source: layer, value, file = null, line = null, entryLines }) =>
    ((value ?? []) as ReadonlyArray<WrittenRule>).map((rule): OwnRule => {
      const owner = layer === "managed" ? "managed" : "profile"
      const remedy = owner === "managed" ? askAdministrator : `The user can change it in ${key}.`
      return {
        ...rule,
        owner,
        key: `${owner} rule ${rule.id}`,
        source: { key, pattern: rule.id, layer, file, line: entryLines?.get(rule.id) ?? line, remedy },
        root: undefined,
        // The user chooses HOME, which must not move an administrator's rule.
        home: owner === "managed" ? accountHome : home
      }
    })
  )

export const rulesInFile = ({ path, content: { rules, lines } }: RulesFile, home: string): Array<OwnRule> =>
  rules.map((rule) => ({
    ...rule,
    owner: "project",
    key: `project rule ${rule.id}`,
    source: {
      key: "rules",
      pattern: rule.id,
      layer: "project",
      file: path,
      line: lines.get(rule.id) ?? null,
      remedy: "The user can change it in that file."
    },
    root: path.slice(0, -projectRulesFile.length - 1) || "/",
    home
  }))
