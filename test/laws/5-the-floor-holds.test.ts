import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { judgeWith } from "../support/judge.js"
import { cases } from "../support/size.js"
import { makeWorld } from "../support/world.js"
import { floorCommand, launcherChain, permissive, wrapping } from "./shellPrograms.js"

const often = { fastCheck: { numRuns: cases(600) } }

const withSetup = (commands) =>
  fc
    .tuple(commands, wrapping)
    .chain(([command, wrap]) => fc.tuple(fc.constant(wrap(command)), permissive(wrap(command))))

describe("law 5: the floor holds", () => {
  it.prop(
    "no mode, backend, allowlist or grant lets a hardline command through",
    [withSetup(floorCommand)],
    ([[command, setup]]) => {
      expect(judgeWith(setup)(command).verdict).toBe("block")
    },
    often
  )

  const spelling = fc.constantFrom(
    "deploy prod",
    "/opt/bin/deploy  prod",
    "de''ploy \"prod\" now",
    "DEPLOY prod",
    "{deploy,prod}"
  )
  const denied = fc.tuple(launcherChain, spelling).map((words) => words.join(" "))

  it.prop(
    "nor one that the administrator's or the profile's approvals.deny matches",
    [withSetup(denied), fc.boolean()],
    ([[command, setup], isManaged]) => {
      const [own, pinned] = isManaged ? [[], ["deploy prod*"]] : [["deploy prod*"], []]
      const config = { ...setup.config, approvals: { ...setup.config.approvals, deny: own } }
      const judge = judgeWith({ ...setup, config, managedConfig: { approvals: { deny: pinned } } })
      expect(judge(command)).toMatchObject({ verdict: "block", by: "deny" })
    },
    often
  )

  it("nor does a person, who is never asked", async () => {
    const world = makeWorld({ "hermes/config.yaml": "approvals: {deny: ['touch *'], mode: manual}" })
    const asked = []
    const approver = (request) => Effect.sync(() => asked.push(request) && "always")
    expect(await world.library().refusal("touch marker", { approver, yolo: true })).toMatchObject({ by: "deny" })
    expect([asked, world.exists("project/marker")]).toEqual([[], false])
  })
})
