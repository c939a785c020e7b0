/** A folder in `hooks/`: `HOOK.yaml` names the events, and a module handles them. */
import type { MapNode } from "../config/files/ConfigNode.js"
import { guessValue } from "../config/files/ConfigNode.js"
import { describeProblem } from "../config/files/Problem.js"
import type { SourceFile } from "../config/files/SourceFile.js"
import { entriesIn } from "../config/kinds.js"

export interface GatewayHook {
  readonly module: string
  readonly events: ReadonlyArray<string>
}

const moduleNames: ReadonlyArray<string> = ["handler.mjs", "handler.js", "handler.cjs"]

/** The hook, or why it does not run. A folder with neither a manifest nor a handler is no hook. */
export const hookIn = (
  folder: string,
  files: ReadonlyArray<string>,
  manifest: SourceFile<MapNode>
): GatewayHook | string | undefined => {
  const name = moduleNames.find((each) => files.includes(each))
  const skipped = `The gateway hook ${folder} does not run:`
  if (name === undefined && files.includes("handler.py"))
    return `${skipped} Python handlers are not supported. Write it as handler.mjs, with an exported handle(event, context).`
  if (manifest.state === "absent") return name && `${skipped} it has no HOOK.yaml that lists its events.`
  if (manifest.problem !== undefined) return `${skipped} ${describeProblem(manifest.problem)}`
  if (name === undefined) return `${skipped} it has no handler.mjs.`
  const listed = manifest.content.entries.get("events")
  const events = entriesIn(listed && guessValue(listed))
  return events.length === 0 ? `${skipped} its HOOK.yaml lists no events.` : { module: `${folder}/${name}`, events }
}

export const wants = ({ events }: GatewayHook, event: string): boolean =>
  events.includes(event) || events.includes(event.replace(/:.*/s, ":*"))
