/** What a chat tells its user about the agent's model, its place and its approvals. */
import * as Effect from "effect/Effect"
import type { PolicyUnavailable } from "../../domain/terminal/PolicyUnavailable.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { describeTerminal } from "../terminal/describeTerminal.js"
import type { TurnServices } from "./runTurn.js"
import { currentModel } from "./runTurn.js"

/** The model and the backend, as the files say now. */
export const describeAgent: Effect.Effect<string, never, TurnServices> = Effect.gen(function* () {
  const model = yield* Effect.match(currentModel, {
    onSuccess: (spec) => `The model is ${spec.model}.`,
    onFailure: ({ message }) => message
  })
  const place = yield* describeTerminal
  const fault = yield* Effect.match((yield* TerminalScope).policy, {
    onSuccess: () => "",
    onFailure: ({ message }) => `Tools are refused: ${message}`
  })
  return `${model} ${place._tag === "Some" ? place.value : fault}`
})

/** There is no reason where a session may choose. */
export const whyYoloIsFixed: Effect.Effect<string | undefined, PolicyUnavailable, TerminalScope> = Effect.gen(
  function* () {
    const { yolo, mode } = (yield* (yield* TerminalScope).policy).approvals
    if (mode === "off" || yolo === "on")
      return `Approvals stay off: ${mode === "off" ? "approvals.mode" : "HERMES_YOLO_MODE"} says so.`
    return yolo === "optional" ? undefined : "YOLO has no effect: approvals are managed by your administrator."
  }
)

export const describeYolo = (isOn: boolean): string =>
  isOn
    ? "⚡ YOLO mode ON — all commands auto-approved. Use with caution."
    : "⚠ YOLO mode OFF — dangerous commands will require approval."
