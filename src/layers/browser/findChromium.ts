import { systemDirectories } from "../../domain/sandbox/bubblewrap/bubblewrapRun.js"
import { isExecutable } from "../os/attempt.js"

const names: ReadonlyArray<string> = ["chromium", "google-chrome", "google-chrome-stable", "chromium-browser"]

/** It runs outside the sandbox, so PATH, where a command may write, has no say. */
const places: ReadonlyArray<string> =
  process.platform === "darwin"
    ? ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`)
    : names.flatMap((name) => systemDirectories.map((directory) => `${directory}/${name}`))

const rememberedMillis = 10_000

let last: { readonly at: number; readonly chosen: string | undefined; readonly path: string | undefined } | undefined

/** Each turn asks once for every browser tool. */
export const findChromium = (chosen: string | undefined): string | undefined => {
  if (last === undefined || last.chosen !== chosen || Date.now() - last.at > rememberedMillis) {
    const path = (chosen === undefined ? places : [chosen]).find((each) => each.startsWith("/") && isExecutable(each))
    last = { at: Date.now(), chosen, path }
  }
  return last.path
}
