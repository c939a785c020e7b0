import { createHash } from "node:crypto"
import { chmodSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { describe, expect, it } from "vitest"
import { findEngine } from "../../../src/layers/sandbox/docker/findEngine.js"
import { registryLogin } from "../../../src/layers/sandbox/docker/registryLogin.js"
import { resolveFrom } from "../../support/resolution.js"
import { makeWorld } from "../../support/world.js"

const clientOf = (layers) => resolveFrom({ config: "terminal: {backend: docker}", ...layers }).policy.sandbox.client

const idOf = (name) => createHash("sha256").update(name).digest("hex")

const context = (name, directory = "home/.docker") => ({
  [`${directory}/contexts/meta/${idOf(name)}/meta.json`]: JSON.stringify({
    Name: name,
    Metadata: {},
    Endpoints: { docker: { Host: `tcp://${name}.test:2376`, SkipTLSVerify: false } }
  })
})

describe("finding the engine", () => {
  /** The engine or the failure, with two files of the world in place of the machine's sockets. */
  const find = (files, shell = {}, more = {}) => {
    const { path } = makeWorld(files)
    const client = clientOf({ shell: { HOME: path("home"), ...shell }, cwd: path("project"), ...more })
    return Effect.runSync(Effect.merge(findEngine({ ...client, sockets: [path("first"), path("second")] })))
  }
  const current = { "home/.docker/config.json": '{"currentContext": "a"}', ...context("a"), ...context("b"), first: "" }

  it("takes DOCKER_HOST, then DOCKER_CONTEXT, then the current context, then the first socket that is there", () => {
    expect(
      [
        find(current, { DOCKER_HOST: "tcp://host.test", DOCKER_CONTEXT: "b" }),
        find(current, { DOCKER_CONTEXT: "b" }),
        find(current),
        find({ ...current, second: "" }, { DOCKER_CONTEXT: "default" }),
        find({ second: "", "home/.docker/config.json": "" })
      ].map(({ address }) => address.replace(/\/tmp\/.*\//, ""))
    ).toEqual(["tcp://host.test", "tcp://b.test:2376", "tcp://a.test:2376", "unix://first", "unix://second"])
  })

  it("reads a context and its certificates from DOCKER_CONFIG", () => {
    const tls = `project/own/contexts/tls/${idOf("c")}/docker`
    const files = { ...current, ...context("c", "project/own"), [`${tls}/ca.pem`]: "" }
    expect(find(files, { DOCKER_CONFIG: "own", DOCKER_CONTEXT: "c" })).toMatchObject({
      address: "tcp://c.test:2376",
      certificates: expect.stringContaining(tls)
    })
  })

  it("keeps a pinned context against the user's DOCKER_HOST", () => {
    expect(find(current, { DOCKER_HOST: "tcp://host.test" }, { managedEnv: "DOCKER_CONTEXT=b" }).address).toBe(
      "tcp://b.test:2376"
    )
  })

  it("fails rather than take another engine, and quotes nothing of a broken config", () => {
    expect(find(current, { DOCKER_CONTEXT: "gone" }).reason).toMatch(/no Docker context "gone".*docker context ls/)
    const { reason } = find({ first: "", "home/.docker/config.json": '{"auths": private' })
    expect(reason).toMatch(/config\.json is not JSON/)
    expect(reason).not.toContain("private")
    expect(find({}).reason).toMatch(/no socket at \S+first, \S+second\. Start Docker/)
  })

  it("looks for Docker's sockets before Podman's", () => {
    expect(clientOf({ shell: { XDG_RUNTIME_DIR: "/xdg" } }).sockets).toEqual([
      "/var/run/docker.sock",
      "/xdg/docker.sock",
      "/home/u/.docker/run/docker.sock",
      "/xdg/podman/podman.sock",
      "/run/podman/podman.sock"
    ])
    expect(clientOf({}).sockets).toContain("/run/user/1000/docker.sock")
  })
})

describe("the login for an image", () => {
  const auth = (text) => ({ auth: Buffer.from(text).toString("base64") })
  const helpers = {
    echo: `printf '{"Username": "%s", "Secret": "%s"}' "$*" "$(cat) $PLAIN $A_TOKEN $OF_PROJECT"`,
    token: `echo '{"Username": "<token>", "Secret": "refresh"}'`,
    empty: "echo credentials not found in native keychain; exit 1",
    failing: "echo private; echo private >&2; exit 3",
    garbled: "echo private"
  }
  const loginFor = async (image, config) => {
    const { path, write } = makeWorld({ "home/.docker/config.json": JSON.stringify(config) })
    for (const [name, script] of Object.entries(helpers)) {
      write(`bin/docker-credential-${name}`, `#!/bin/sh\n${script}\n`)
      chmodSync(path(`bin/docker-credential-${name}`), 0o755)
    }
    const shell = { HOME: path("home"), PATH: `${path("bin")}:/usr/bin:/bin` }
    const client = clientOf({ shell, env: "PLAIN=plain\nA_TOKEN=private", project: "OF_PROJECT=1" })
    const warnings = []
    const notices = { warn: (text) => Effect.sync(() => warnings.push(text)) }
    const login = await Effect.runPromise(registryLogin(client, image, notices))
    return { login: login && Redacted.value(login), warnings }
  }

  it.each([
    ["debian", "hub"],
    ["team/tool:1.0", "hub"],
    ["docker.io/team/tool", "hub"],
    ["one.test/tool", "one"],
    ["one.test:5000/team/tool", "port"],
    ["one.test.other.test/tool", undefined]
  ])("is that of the registry of %s alone", async (image, username) => {
    const auths = {
      "https://index.docker.io/v1/": auth("hub:a:b"),
      "https://one.test/v2/": auth("one:a:b"),
      "one.test:5000": auth("port:a:b")
    }
    const { login } = await loginFor(image, { auths })
    expect([login?.username, login?.password]).toEqual([username, username && "a:b"])
  })

  it("comes from the registry's helper before the store, and the helper sees no secret", async () => {
    const config = { auths: { "one.test": auth("a:b") }, credsStore: "token", credHelpers: { "one.test": "echo" } }
    expect((await loginFor("one.test/a", config)).login).toMatchObject({
      username: "get",
      password: "one.test plain  "
    })
    expect((await loginFor("two.test/a", config)).login).toEqual({
      identitytoken: "refresh",
      serveraddress: "two.test"
    })
    expect(await loginFor("two.test/a", { credsStore: "empty" })).toEqual({ login: undefined, warnings: [] })
  })

  it.each([
    ["absent", "is not on PATH"],
    ["failing", "failed (3)"],
    ["garbled", "answered with something other"],
    ["../echo", "is not a program's name"]
  ])("is left out, with a warning, when the helper is %s", async (credsStore, cause) => {
    const { login, warnings } = await loginFor("one.test/a", { credsStore })
    expect([login, warnings]).toEqual([
      undefined,
      [expect.stringContaining(`docker-credential-${credsStore} ${cause}`)]
    ])
    expect(warnings[0]).not.toContain("private")
  })
})
