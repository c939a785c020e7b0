/** What every backend must do. The checks go through the pool and the channel, as any command does. */
import * as Effect from "effect/Effect"
import type { Approver } from "../../../services/approvals/Approver.js"
import type { Session } from "../../../services/terminal/Session.js"
import { withSession } from "../../terminal/withSession.js"
import { endingChecks } from "./endings.js"
import { fileChecks } from "./files.js"
import { jobChecks } from "./jobs.js"
import type { ConformanceCheck, Probe } from "./probes.js"
import { same, sh } from "./probes.js"
import { stateChecks } from "./state.js"
import { streamChecks } from "./streams.js"

const enterScratch = Effect.flatMap(
  sh('SCRATCH=$(mktemp -d /tmp/hermes-check.XXXXXX) && cd "$SCRATCH" && export SCRATCH'),
  ({ exitCode, stderr }) => same("Making a directory in /tmp", [exitCode, stderr], [0, ""])
)

const leaveScratch = Effect.ignore(sh('cd / && [[ $SCRATCH == /tmp/hermes-check.?????? ]] && rm -r "$SCRATCH"'))

type InProfile = Effect.Effect<
  void,
  Effect.Effect.Error<Probe>,
  Exclude<Effect.Effect.Context<Probe>, Session | Approver>
>

const isolated = ({ name, run }: ConformanceCheck): { readonly name: string; readonly run: InProfile } => ({
  name,
  run: Effect.acquireUseRelease(
    enterScratch,
    () => run,
    () => leaveScratch
  ).pipe(withSession())
})

export const conformanceChecks = [...streamChecks, ...stateChecks, ...endingChecks, ...jobChecks, ...fileChecks].map(
  isolated
)
