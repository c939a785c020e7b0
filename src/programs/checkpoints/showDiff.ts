/** What has changed since a checkpoint, as a unified diff. It shows no line of a secret file. */

import { createTwoFilesPatch } from "diff"
import * as Effect from "effect/Effect"
import type { CheckpointFailed, Entry } from "../../domain/checkpoints/Checkpoint.js"
import type { CheckpointPolicy } from "../../domain/checkpoints/CheckpointPolicy.js"
import type { Difference } from "../../domain/checkpoints/Comparison.js"
import { isGitFile } from "../../domain/checkpoints/gitFiles.js"
import { relativeTo } from "../../domain/checkpoints/places.js"
import { describeSize } from "../../domain/checkpoints/words.js"
import { tokenShape, urlPassword } from "../../domain/config/secrets/classify.js"
import { mask } from "../../domain/config/secrets/redact.js"
import { homeSecrets, isSecretFile } from "../../domain/host/secretFiles.js"
import { isInside, resolvePath } from "../../domain/text/paths.js"
import { printable } from "../../domain/text/printable.js"
import { visible } from "../../domain/text/visible.js"
import { Checkpoints } from "../../services/checkpoints/Checkpoints.js"
import { SecretScope } from "../../services/config/SecretScope.js"
import type { UndoPlan } from "./undo.js"

const largestText: number = 1024 * 1024

const mostFiles = 200

const isSecret = (path: string, project: string, policy: CheckpointPolicy): boolean =>
  isSecretFile(path) ||
  homeSecrets.some((name) => `${path}/`.includes(`/${name}/`)) ||
  policy.view().concealed.some((place) => isInside(path, resolvePath(place, { cwd: project, home: "/" })))

/** A diff may go to a chat's platform, and an ordinary file may hold a token that no profile knows. */
const withoutTokens = (text: string): string =>
  [tokenShape, urlPassword].reduce((rest, shape) => rest.replace(new RegExp(shape, "g"), mask), text)

const describe = ({ kind, mode, size, content }: Entry): string => {
  if (kind === "file") return `${describeSize(size)}, mode ${mode.toString(8)}`
  return kind === "link"
    ? `a link to ${visible(content ?? "")}`
    : kind === "directory"
      ? `a folder, mode ${mode.toString(8)}`
      : kind
}

const diffOf = Effect.fnUntraced(function* (
  { saved, now }: Difference,
  project: string,
  policy: CheckpointPolicy
): Effect.fn.Return<Array<string>, CheckpointFailed, Checkpoints | SecretScope> {
  const [{ readSaved, readCurrent }, { redact }] = [yield* Checkpoints, yield* SecretScope]
  const name = visible(relativeTo(project, saved.path))
  const summary = (note = ""): Array<string> => [`${name}: was ${describe(saved)}; is ${describe(now)}${note}`]
  const kinds = [saved.kind, now.kind]
  if (kinds.includes("directory") && kinds.includes("absent")) return []
  if (kinds.includes("directory") || kinds.includes("link") || saved.content === now.content) return summary()
  if (isSecret(saved.path, project, policy)) return summary(" (a secret file, not shown)")
  if (Math.max(saved.size, now.size) > largestText) return summary(" (too large to show)")
  const sides = [
    saved.kind === "file" ? yield* readSaved(saved) : [],
    now.kind === "file" ? yield* readCurrent(now) : []
  ]
  const bytes = sides.map((side) => Uint8Array.from(side))
  if (bytes.some((side) => side.includes(0))) return summary(" (binary)")
  const [before = "", after = ""] = yield* Effect.forEach(bytes, (side) =>
    Effect.map(redact(new TextDecoder().decode(side)), withoutTokens)
  )
  const label = (side: string, { kind }: Entry): string => (kind === "file" ? `${side}/${name}` : "/dev/null")
  const patch = createTwoFilesPatch(label("a", saved), label("b", now), before, after, undefined, undefined, {
    timeout: 2000
  })
  if (patch === undefined || before === after) return summary()
  const lines = patch.replace(/^=+\n/, "").replace(/\r$/gm, "").trimEnd()
  return [...(kinds.includes("absent") || saved.mode === now.mode ? [] : summary()), printable(lines)]
})

export const showDiff = (
  { checkpoint: { project }, comparison }: UndoPlan,
  policy: CheckpointPolicy
): Effect.Effect<Array<string>, CheckpointFailed, Checkpoints | SecretScope> =>
  Effect.suspend(() => {
    const files = comparison.files.filter(({ saved }) => !isGitFile(saved.path))
    const rest = files.length > mostFiles ? ["There is more. Name a path to see it."] : []
    const parts = Effect.forEach(files.slice(0, mostFiles), (each) => diffOf(each, project, policy))
    return Effect.map(parts, (all) => [...all.flat(), ...rest])
  })
