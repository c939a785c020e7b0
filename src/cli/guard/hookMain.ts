/** The entry point of `hermes guard AGENT`. It runs before each of an agent's commands, so it loads no other command and no backend. */

import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { agents, isAgent } from "../../domain/guard/Agent.js"
import { forHookPolicy } from "../../domain/guard/hookEnvironment.js"
import { failureReply } from "../../domain/guard/replies.js"
import { waitSeconds } from "../../domain/guard/ToolCall.js"
import * as PendingApprovalsFiles from "../../layers/approvals/PendingApprovalsFiles.js"
import * as ManagedScopeFiles from "../../layers/config/ManagedScopeFiles.js"
import * as HostDiskNode from "../../layers/files/HostDiskNode.js"
import { askRun, isInRun } from "../../layers/guard/enclosingRun.js"
import type { Hook } from "../../layers/guard/hookProcess.js"
import { notices, readInput, runHook } from "../../layers/guard/hookProcess.js"
import { searchedFiles } from "../../layers/guard/searchedFiles.js"
import * as LaunchProcess from "../../layers/LaunchProcess.js"
import * as ProfilesFiles from "../../layers/profile/ProfilesFiles.js"
import * as WebClientNode from "../../layers/web/WebClientNode.js"
import { answerHook } from "../../programs/guard/answerHook.js"
import { PendingApprovals } from "../../services/approvals/PendingApprovals.js"
import { HostDisk } from "../../services/files/Disk.js"
import { SearchedFiles } from "../../services/guard/SearchedFiles.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { WebClient } from "../../services/web/WebClient.js"
import type { CliCommand } from "../core/CliCommand.js"
import { defineCommand } from "../core/CliCommand.js"
import { findCommand, route } from "../route.js"
import { hookCommand, hookFlags } from "./hookCommand.js"

const group = (name: string, subcommands: ReadonlyArray<CliCommand>): CliCommand =>
  defineCommand({}, { name, summary: "", examples: [], subcommands, run: () => Effect.succeed(2) })

/** The part of the command tree that leads to a hook. */
const root: CliCommand = group("hermes", [
  group(
    "guard",
    agents.map((agent) => hookCommand(agent))
  )
])

const hookFor = (argv: ReadonlyArray<string>, environment: Readonly<Record<string, string>>): Hook | undefined => {
  const agent = findCommand(root, argv).command.name
  if (!isAgent(agent)) return undefined
  const failure = (cause: string): ReturnType<typeof failureReply> => failureReply(agent, cause)
  const wrong = (fault: string): Hook => ({
    failure,
    seconds: waitSeconds.hook,
    reply: Effect.succeed(failure(`the hook's command is wrong: ${fault}`))
  })
  const routed = route(root, argv)
  if (Either.isLeft(routed)) return wrong(routed.left.message)
  const { wants, profile, overlay, flags } = routed.right
  if (wants !== "run") return undefined
  const sandboxed = flags.get(hookFlags.sandbox) ?? []
  const seconds = Number(flags.get(hookFlags.timeout)?.[0] ?? waitSeconds.hook)
  if (!(seconds > 0 && seconds <= 3600)) return wrong("--timeout needs a number of seconds, up to 3600.")
  const reply = Effect.flatMap(readInput, (input) => {
    if (Either.isRight(input) && isInRun()) return askRun(agent, input.right)
    // Of the services that `assemble` makes, only these.
    const launch = LaunchProcess.capture(
      { profile, environment: forHookPolicy(environment) },
      { overlay, flags: [], startsOften: true }
    )
    const services = Context.make(Launch, launch).pipe(
      Context.add(HostDisk, HostDiskNode.make(launch)),
      Context.add(SearchedFiles, searchedFiles(launch.host.home)),
      Context.add(PendingApprovals, PendingApprovalsFiles.make(launch.host.root)),
      Context.add(WebClient, WebClientNode.make(launch, notices)),
      Context.add(Profiles, ProfilesFiles.make({ launch, managedScope: ManagedScopeFiles.make(launch), notices }))
    )
    return Effect.provide(answerHook(agent, input, { sandboxed, environment, waitSeconds: seconds * 0.75 }), services)
  })
  return { failure, seconds, reply }
}

export const answer = (): boolean => runHook(hookFor)
