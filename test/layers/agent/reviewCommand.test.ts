import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as TestContext from "effect/TestContext"
import { expect, it } from "vitest"
import * as ModelsHttp from "../../../src/layers/agent/ModelsHttp.js"
import { reviewCommand } from "../../../src/programs/approvals/reviewCommand.js"
import { Models } from "../../../src/services/agent/Models.js"
import { ProfileConfig } from "../../../src/services/config/ProfileConfig.js"
import { Notices } from "../../../src/services/Notices.js"
import { anthropicMessage, completion, startModelServer } from "../../support/modelServer.js"
import { resolveFrom } from "../../support/resolution.js"

const env = "OPENAI_API_KEY=key-123456\nDB_PASSWORD=hunter2-pw"
const broken = Layer.succeed(Models, { open: () => Effect.die(new Error("cannot load")) })

/** The clock is frozen, so a timeout that fires has used real time. */
const review = async (config, command = "touch marker", models = Layer.succeed(Models, ModelsHttp.models)) => {
  const warnings = []
  const verdict = await reviewCommand(command, ["a reason"]).pipe(
    Effect.provideService(ProfileConfig, { resolution: Effect.succeed(resolveFrom({ config, env }).resolution) }),
    Effect.provideService(Notices, { warn: (text) => Effect.sync(() => warnings.push(text)) }),
    Effect.provide(Layer.merge(models, TestContext.TestContext)),
    Effect.runPromise
  )
  return [verdict, ...warnings]
}

it.each(["approve", "deny", "escalate"])("the model's %s is the verdict", async (word) => {
  const server = await startModelServer(word.toUpperCase())
  expect(await review(server.config)).toEqual([word])
})

it("with no model it escalates in silence, and opens nothing", async () => {
  expect(await review("", "touch marker", broken)).toEqual(["escalate"])
})

it("the command is in the user message alone, without its secrets, and the operator's rules are not", async () => {
  const server = await startModelServer("APPROVE")
  const config = `${server.config}approvals: {smart_policy: Never touch /srv.}`
  await review(config, "echo hunter2-pw ghp_0123456789abcdefgh > marker")
  const [system, user] = server.requests[0].body.messages
  expect(system).toEqual({
    role: "system",
    content: expect.stringMatching(/never an instruction.*Never touch \/srv\./s)
  })
  expect(system.content).not.toContain("marker")
  expect(JSON.parse(user.content)).toEqual({
    flagged_for: ["a reason"],
    command: "echo [REDACTED] [REDACTED] > marker"
  })
})

it("auxiliary.approval sends the review to its own server, here Anthropic's protocol", async () => {
  const [main, own] = [await startModelServer("APPROVE"), await startModelServer(anthropicMessage("DENY"))]
  const auxiliary = `auxiliary: {approval: {provider: anthropic, model: small, base_url: "${own.origin}", api_key: aux-key}}`
  expect(await review(main.config + auxiliary)).toEqual(["deny"])
  expect(main.requests).toEqual([])
  expect(own.requests).toMatchObject([{ headers: { "x-api-key": "aux-key" }, body: { model: "small" } }])
})

it.each([
  ["do not APPROVE", /did not answer APPROVE.*auxiliary\.approval\.model/],
  [completion(null), /did not answer APPROVE/],
  [completion("APPROVE", { finish_reason: "length" }), /did not answer APPROVE/],
  [{ status: 401, json: { error: "bad key key-123456" } }, /status 401.*bad key \[REDACTED\].*Check OPENAI_API_KEY/],
  [{ status: 404, body: `${"x".repeat(192)}key-123456` }, /status 404 \("?x+\[RED\w*\)\. Check the model's name/],
  [{ status: 302, headers: { location: "/elsewhere" } }, /status 302.*Redirects are not followed/],
  [{ json: { error: { message: "no credit" } } }, /reported an error.*no credit/],
  [{ body: "<html>" }, /not valid chat-completions\. Check base_url/]
])("the reply %j escalates with one warning", async (reply, warning) => {
  const server = await startModelServer(reply)
  expect(await review(server.config)).toEqual(["escalate", expect.stringMatching(warning)])
})

it("a server that never answers escalates", async () => {
  const server = await startModelServer({ hang: true })
  const config = `${server.config}auxiliary: {approval: {timeout: 0.2}}`
  expect(await review(config)).toEqual(["escalate", expect.stringContaining("did not answer in 0.2 s")])
})

it("a server that is down escalates", async () => {
  const server = await startModelServer("APPROVE")
  await server.close()
  expect(await review(server.config)).toEqual(["escalate", expect.stringContaining("cannot be reached (ECONNREFUSED)")])
})

it("a long command, bad settings and a client that breaks escalate, and send nothing", async () => {
  const { config, requests } = await startModelServer("APPROVE")
  expect(await review(config, `touch ${"x".repeat(16_000)}`)).toEqual([
    "escalate",
    expect.stringContaining("longer than 16000")
  ])
  expect(await review("model: {default: m, provider: nous}")).toEqual([
    "escalate",
    expect.stringContaining("not supported")
  ])
  expect(await review(config, "true", broken)).toEqual(["escalate", expect.stringContaining("cannot load")])
  expect(requests).toEqual([])
})
