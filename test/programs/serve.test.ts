import * as fs from "node:fs"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { apiSettings, strengthOf } from "../../src/domain/serve/apiSettings.js"
import { makeRelay } from "../../src/domain/serve/makeRelay.js"
import { latch } from "../../src/layers/os/latch.js"
import { clientOf, key, serveApi, user } from "../support/api.js"
import { startModelServer, streamed } from "../support/modelServer.js"
import { resolveFrom } from "../support/resolution.js"
import { eventually, makeWorld, sleeper } from "../support/world.js"

const secret = "planted secret 123456"
const env = `API_SERVER_KEY=${key}\nMY_TOKEN="${secret}"\n`

const setUp = async (replies, config = "", files = {}, around = undefined) => {
  const model = await startModelServer(...replies)
  const world = makeWorld({ "hermes/config.yaml": model.config + config, "hermes/.env": env, ...files })
  return { model, world, ...(await serveApi(world, {}, around)) }
}

const runs = (command, text = "") => streamed(text, [["terminal", { command }]])
const echoesResult = (request) => streamed(request.body.messages.at(-1).content)(request)

describe("a chat", () => {
  it("goes on from the client's history, under our system prompt and then the client's", async () => {
    const { model, world, create, client } = await setUp([streamed("Ça va.")])
    const reply = await create([
      { role: "system", content: "Speak French." },
      user("One"),
      { role: "assistant", content: "![a.png](data:image/png;base64,AAAA)" },
      user([
        { type: "text", text: "Two" },
        { type: "file", file: { filename: "../n.txt", file_data: `data:text/plain;base64,${btoa("notes")}` } }
      ])
    ])
    expect(reply).toMatchObject({
      object: "chat.completion",
      choices: [{ message: { role: "assistant", content: "Ça va." }, finish_reason: "stop" }]
    })
    const [system, ...said] = model.requests[0].body.messages.map(({ content }) => content)
    expect(system).toMatch(/^You are Hermes.*\n\nSpeak French\.$/s)
    expect(said).toEqual(["One", "![a.png](sent)", expect.stringMatching(/^Two\n/)])
    expect(fs.readFileSync(/ at (\S+n\.txt)\]/.exec(said[2])[1], "utf8")).toBe("notes")
    expect(world.exists("hermes/state.db")).toBe(false)
    expect((await client.models.list()).data).toEqual([await client.models.retrieve("hermes-agent")])
  })

  it("streams each step, with no secret, and shows files in place of their tags", async () => {
    const reply = (request) =>
      streamed(
        `It is ${secret}.\nMEDIA:${world.path("project/a.png")}\nMEDIA:${world.path("hermes/.env")}\nThat is all.`
      )(request)
    const first = (request) => streamed("Drawing.", [["send_file", { path: world.path("project/b.csv") }]])(request)
    const files = { "project/a.png": "pixels", "project/b.csv": "1,2" }
    const { world, stream, ask } = await setUp([first, reply, first, reply], "", files)
    const pieces = []
    const [whole, once] = [await stream(pieces), await ask()]
    expect(once.split("\n\n")).toEqual([
      "It is [REDACTED].\nThat is all.",
      `Attachment: ${world.path("project/b.csv")}`,
      `![a.png](data:image/png;base64,${btoa("pixels")})`,
      expect.stringMatching(/^Not delivered: .*\.env/)
    ])
    expect([whole, pieces[0]]).toEqual([`Drawing.\n\n${once}`, expect.stringMatching(/^Drawi(ng\.)?$/)])
  })

  it("carries a stream over a retry that repeats it, and fails one that says something else", async () => {
    const cut = streamed("The answer is", [], { cut: true })
    const { stream, ask, world } = await setUp([
      ...[cut, streamed("The answer is 4.")],
      ...[cut, (request) => runs(`touch ${world.path("ran")}`, "Something else.")(request)],
      ...[cut, streamed("Something else.")]
    ])
    expect(await stream()).toBe("The answer is 4.")
    await expect(stream()).rejects.toThrow("the text that was streamed is void")
    expect([await ask(), world.exists("ran")]).toEqual(["Something else.", false])
  })

  it("hides a secret and a tag wherever the deltas are cut", () => {
    const { resolution } = resolveFrom({ env: `A_TOKEN="${secret}"\nB_TOKEN=3456-overlaps` })
    const words = fc.constantFrom(secret, "planted ", "3456-overlaps", "-overlaps", "MED", "😀", " ", "\n", "**", "x")
    fc.assert(
      fc.property(fc.array(words), fc.integer({ min: 1, max: 9 }), (chosen, size) => {
        const [relay, text] = [makeRelay(resolution), `(${chosen.join("")})`]
        const deltas = `${text}\nMEDIA:/a.png`.match(new RegExp(`.{1,${size}}`, "gs"))
        const pieces = [...deltas.map(relay.add), relay.end()]
        expect([pieces.join(""), pieces.some((piece) => /\p{Cs}/u.test(piece))]).toEqual([
          resolution.redact(text),
          false
        ])
      })
    )
  })

  it("has nobody to ask, so unattended_mode decides", async () => {
    const risky = (request) => runs(`touch ${world.path("ran")}; echo true | base64 | base64 -d | sh`)(request)
    const config = "approvals:\n  mode: manual\n"
    const { world, model, ask } = await setUp([risky, echoesResult, risky, echoesResult], config)
    expect([await ask(), world.exists("ran")]).toEqual([expect.stringContaining("unattended_mode"), false])
    world.write("hermes/config.yaml", `${model.config}${config}  unattended_mode: approve\n`)
    await ask()
    expect(world.exists("ran")).toBe(true)
  })

  it("goes on in a broken profile, whose tools refuse", async () => {
    const { world, ask } = await setUp([(request) => runs(`touch ${world.path("ran")}`)(request), echoesResult])
    world.write("hermes/config.yaml", "terminal: [")
    expect([await ask(), world.exists("ran")]).toEqual([expect.stringContaining("policy unavailable"), false])
  })

  it("explains a bad request, and tells the client not to repeat a turn that failed", async () => {
    const { url, model, create, call } = await setUp([{ status: 401, json: {} }])
    for (const [messages, more, fault] of [
      [[], {}, "must end with a user message"],
      [[{ role: "robot" }], {}, "messages[0] needs a role"],
      [[user([{ type: "input_audio" }])], {}, "not supported"],
      [[user("Hi")], { n: 2 }, "n must be 1"]
    ])
      await expect(create(messages, more)).rejects.toMatchObject({
        status: 400,
        message: expect.stringContaining(fault)
      })
    const odd = [call("/v1/chat/completions", "POST", "{"), call("/v1/chat/completions"), call("/v1/nothing")]
    expect((await Promise.all(odd)).map(({ status }) => status)).toEqual([400, 405, 404])
    await expect(clientOf(url, key, { maxRetries: 2 }).ask()).rejects.toMatchObject({
      status: 502,
      code: "model_failed"
    })
    expect(model.requests).toHaveLength(1)
  })
})

describe("the server", () => {
  it("keeps a long stream alive, and ends the running tool when the client leaves", async () => {
    const [job, real] = [sleeper(), Clock.make()]
    const hurried = Object.create(real, {
      sleep: { value: (time) => real.sleep(Duration.toMillis(time) === 10_000 ? Duration.millis(20) : time) }
    })
    const { call } = await setUp([runs(job.command)], "", {}, Effect.withClock(hurried))
    const response = await call(
      "/v1/chat/completions",
      "POST",
      JSON.stringify({ messages: [user("Hi")], stream: true })
    )
    await eventually(() => job.count() === 1)
    for await (const chunk of response.body) if (Buffer.from(chunk).includes(": keepalive\n\n")) break
    await eventually(() => job.count() === 0)
  })

  it("bounds turns, lets them finish when it drains, and reports one that it had to end", async () => {
    const go = latch()
    const slow = (request) => go.promise.then(() => streamed("Done.")(request))
    const config = "gateway: {api_server: {max_concurrent_runs: 2}}\n"
    const { url, model, ask, stream, drain, close } = await setUp([slow, { hang: true }], config)
    const finishing = ask()
    await eventually(() => model.requests.length === 1)
    const hanging = stream().catch(({ message }) => message)
    await eventually(() => model.requests.length === 2)
    await expect(ask()).rejects.toMatchObject({ status: 429, message: expect.stringContaining("2 turns at once") })
    const drained = drain()
    await eventually(async () => (await fetch(`${url}/health`)).status === 503)
    await expect(ask()).rejects.toMatchObject({ status: 503 })
    go.open()
    expect(await finishing).toBe("Done.")
    await Promise.all([close(), drained])
    expect(await hanging).toContain("stopping")
  })

  it("takes a rotated key at the next request, and reports variables by name", async () => {
    const { url, world, ask } = await setUp([streamed("Yes.")])
    expect([(await fetch(`${url}/health`)).status, (await fetch(`${url}/metrics`)).status]).toEqual([200, 401])
    world.write("hermes/.env", "API_SERVER_KEY=another-key-0123456789\nNEW=fresh-value\n")
    await expect(ask()).rejects.toMatchObject({ status: 401, code: "invalid_api_key" })
    const report = await (await clientOf(url, "another-key-0123456789").call("/v1/reload.env", "POST")).text()
    expect(JSON.parse(report).variables).toMatchObject({ NEW: "env", HOME: "shell" })
    expect(report).not.toMatch(/MY_TOKEN|fresh-value|another-key/)
    world.write("hermes/.env", "")
    expect((await fetch(`${url}/v1/models`, { headers: { authorization: "Bearer " } })).status).toBe(401)
  })

  it("serves other profiles only when multiplexing, each by its own key and with its own metrics", async () => {
    const own = await startModelServer(runs("echo $WHO"), echoesResult)
    const files = {
      "hermes/profiles/metered/config.yaml": own.config,
      "hermes/profiles/metered/.env": "API_SERVER_KEY=work-key-0123456789\nWHO=worker\n",
      "hermes/profiles/quiet/.env": "API_SERVER_KEY=quiet-key-0123456789\n",
      "hermes/profiles/keyless/.env": ""
    }
    const { url, world, model } = await setUp([streamed("Default.")], "", files)
    const work = clientOf(`${url}/p/metered`, "work-key-0123456789")
    await expect(work.ask()).rejects.toMatchObject({ status: 401 })
    world.write("hermes/config.yaml", `${model.config}gateway: {multiplex_profiles: true}\n`)
    expect([await work.ask(), await clientOf(`${url}/p/default`).ask()]).toEqual([
      expect.stringContaining("worker"),
      "Default."
    ])
    for (const name of ["metered", "keyless", "absent", "..%2F"])
      await expect(clientOf(`${url}/p/${name}`).ask()).rejects.toMatchObject({ status: 401 })
    await expect(clientOf(url, "work-key-0123456789").ask()).rejects.toMatchObject({ status: 401 })
    const lines = (await (await work.call("/metrics")).text()).trim().split("\n")
    expect(lines.filter((line) => !line.startsWith("#") && !line.includes('profile="metered"'))).toEqual([])
    for (const pattern of [
      /^# TYPE hermes_command_seconds histogram$/,
      /^hermes_api_turns_total\{.*outcome="answered".*\} 1$/,
      /^hermes_tool_calls_total\{.*tool="terminal".*\} 1$/,
      /^hermes_api_turn_seconds_bucket\{.*le="\+Inf"\} 1$/
    ])
      expect(lines.filter((line) => pattern.test(line))).toHaveLength(1)
    expect(await (await clientOf(`${url}/p/quiet`, "quiet-key-0123456789").call("/metrics")).text()).toBe("")
  })

  it("does not start without a usable key, and says how to make one", async () => {
    for (const text of ["", "API_SERVER_KEY=short"])
      await expect(serveApi(makeWorld({ "hermes/.env": text }))).rejects.toThrow(/API_SERVER_KEY is not .*openssl rand/)
    expect((await serveApi(makeWorld({ "hermes/.env": "API_SERVER_KEY=alice-secret" }))).warnings).toEqual([
      expect.stringContaining("easy to guess")
    ])
    expect(["${NOT_SET_ANYWHERE}", "change-me-local-dev", key].map(strengthOf)).toEqual(["none", "weak", "good"])
  })

  it("reads the original's sections, under its variables and pins", () => {
    const config = "gateway: {api_server: {enabled: true, port: 1, host: a, key: key-in-the-config}}"
    const managedConfig = "platforms: {api_server: {extra: {host: pinned}}}"
    const { resolution } = resolveFrom({ config, managedConfig, env: "API_SERVER_PORT=2\nAPI_SERVER_HOST=b" })
    expect(apiSettings(resolution)).toMatchObject({ port: 2, host: "pinned", key: "key-in-the-config" })
    expect(resolution.redact("key-in-the-config")).toBe("[REDACTED]")
    const others = [{ env: "API_SERVER_ENABLED=true" }, { config, env: "API_SERVER_ENABLED=false" }, { env }]
    expect(
      [resolution, ...others.map((each) => resolveFrom(each).resolution)].map(
        ({ settings }) => settings["api_server.enabled"]
      )
    ).toEqual([true, true, false, false])
  })
})
