/** The entry point of `hermes guard AGENT`. It runs before each of an agent's commands, so it loads no parser and no backend. */

import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Override } from "../../domain/config/ConfigLayer.js"
import { keyFor } from "../../domain/config/explain.js"
import { isAgent } from "../../domain/guard/Agent.js"
import { forHookPolicy } from "../../domain/guard/hookEnvironment.js"
import { failureReply } from "../../domain/guard/replies.js"
import { waitSeconds } from "../../domain/guard/ToolCall.js"
import * as ManagedScopeFiles from "../../layers/config/ManagedScopeFiles.js"
import * as HostDiskNode from "../../layers/files/HostDiskNode.js"
import { notices, readInput, runHook } from "../../layers/guard/hookProcess.js"
import { searchedFiles } from "../../layers/guard/searchedFiles.js"
import * as LaunchProcess from "../../layers/LaunchProcess.js"
import * as ProfilesFiles from "../../layers/profile/ProfilesFiles.js"
import * as WebClientNode from "../../layers/web/WebClientNode.js"
import { answerHook } from "../../programs/guard/answerHook.js"
import { HostDisk } from "../../services/files/Disk.js"
import { SearchedFiles } from "../../services/guard/SearchedFiles.js"
import { Launch } from "../../services/Launch.js"
import { Profiles } from "../../services/profile/Profiles.js"
import { WebClient } from "../../services/web/WebClient.js"

interface Words {
  readonly operands: Array<string>
  readonly overlay: Array<Override>
  readonly sandboxed: Array<string>
  seconds: number
  profile?: string
  fault?: string
}

const sort = (argv: ReadonlyArray<string>): Words => {
  const words: Words = { operands: [], overlay: [], sandboxed: [], seconds: waitSeconds.hook }
  const rest = [...argv]
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, flag, attached] = /^(-p|--profile|--set|--sandbox|--timeout)(?:=(.*))?$/s.exec(word) ?? []
    const value = flag === undefined ? undefined : (attached ?? rest.shift())
    const [, key, text = ""] = /^([^=]+)=(.*)$/s.exec(value ?? "") ?? []
    if (flag === undefined) words.operands.push(word)
    else if (!value) words.fault = `${flag} needs a value.`
    else if (flag === "--sandbox") words.sandboxed.push(value)
    else if (flag === "--timeout" && Number(value) > 0 && Number(value) <= 3600) words.seconds = Number(value)
    else if (flag === "--timeout") words.fault = "--timeout needs a number of seconds, up to 3600."
    else if (flag !== "--set") words.profile = value
    else if (key === undefined) words.fault = "--set needs KEY=VALUE."
    else words.overlay.push({ key: keyFor(key), value: text, via: "--set" })
  }
  if (words.operands.length > 2) words.fault = "it has an argument that it does not take."
  return words
}

runHook((argv, environment) => {
  const { operands, overlay, sandboxed, profile, seconds, fault } = sort(argv)
  const agent = operands.find(isAgent) ?? "claude"
  const failure = (cause: string): ReturnType<typeof failureReply> => failureReply(agent, cause)
  if (fault !== undefined)
    return { failure, seconds, reply: Effect.succeed(failure(`the hook's command is wrong: ${fault}`)) }
  const reply = Effect.flatMap(readInput, (input) => {
    // The same services as everywhere else. Building them as layers would add a fifth to the hook's own time.
    const launch = LaunchProcess.capture({ profile, environment: forHookPolicy(environment) }, { overlay, flags: [] })
    const services = Context.make(Launch, launch).pipe(
      Context.add(HostDisk, HostDiskNode.make(launch)),
      Context.add(SearchedFiles, searchedFiles(launch.host.home)),
      Context.add(WebClient, WebClientNode.make(launch, notices)),
      Context.add(Profiles, ProfilesFiles.make({ launch, managedScope: ManagedScopeFiles.make(launch), notices }))
    )
    return Effect.provide(answerHook(agent, input, { sandboxed, environment }), services)
  })
  return { failure, seconds, reply }
})
