import * as Effect from "effect/Effect"
import type { Tool } from "../tools/Tool.js"
import { defineTool } from "../tools/Tool.js"
import { parameters } from "./toolParameters.js"

export const cronjobManage: Tool = defineTool({
  name: "cronjob_manage",
  title: "Schedule jobs",
  effect: "runs",
  description:
    "Manages scheduled jobs. Each run is a fresh session with nobody to ask, and its last reply is delivered. `run` starts one more run in the background: do not wait for it. In `update`, an empty text or list clears a field.",
  parameters,
  run: (input) =>
    Effect.flatMap(
      Effect.promise(() => import("./manageJobs.js")),
      ({ manageJobs }) => manageJobs(input)
    )
})
