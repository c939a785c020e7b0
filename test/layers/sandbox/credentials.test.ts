import { execFileSync, spawnSync } from "node:child_process"
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { describe, expect, inject, it, onTestFinished } from "vitest"
import { openLocal } from "../../../src/layers/sandbox/local/BackendLocal.js"
import { awaitJob, startJob } from "../../../src/programs/terminal/jobs.js"
import { Backends } from "../../../src/services/sandbox/Backends.js"
import { daytonaStandIn } from "../../support/daytonaStandIn.js"
import { engine } from "../../support/docker.js"
import { startModal } from "../../support/modal.js"
import { dockerVariables, sshVariables } from "../../support/servers.js"
import { singularityVariables } from "../../support/singularity.js"
import { ownSshd } from "../../support/ssh.js"
import { vercelStandIn } from "../../support/vercelStandIn.js"
import { bubblewrap, docker, dotenv, isRoot, makeWorld, nobody, sshd } from "../../support/world.js"

const images = inject("singularity")
const providerKey = "provider-0123456789abcdef"
const odd = `sub dir/it's "é" $(x).bin`
const everyByte = Buffer.from(Array.from({ length: 512 }, (_, index) => index % 256))
const plugin = resolve("examples/plugin-backend")

const configOf = (terminal, more = {}) =>
  JSON.stringify({ terminal: { auto_source_bashrc: false, ...terminal }, ...more })

const replace = (world, path, content) => {
  world.write("draft", content)
  fs.renameSync(world.path("draft"), world.path(path))
}

const hosted = (standIn) => async () => {
  const service = await standIn()
  onTestFinished(service.close)
  return service.variables
}

const modal = async () => {
  const service = await startModal()
  onTestFinished(service.stop)
  return service.account()
}

/** The name, whether it mounts the files, and what gives the variables that choose it. */
const backends = [
  ["bubblewrap", true, bubblewrap && (() => bubblewrap)],
  ["docker", true, docker && (() => dockerVariables(docker))],
  ["singularity", true, images && (() => singularityVariables(images.directory))],
  ["ssh", false, sshd && (async () => sshVariables(await ownSshd()))],
  ["modal", false, modal],
  ["daytona", false, hosted(daytonaStandIn)],
  ["vercel_sandbox", false, hosted(vercelStandIn)],
  ["a plugin", false, () => ({ TERMINAL_ENV: "prefix" })]
] as const

for (const [name, mounts, choose] of backends) {
  it.skipIf(choose === undefined)(
    `on ${name}, commands and jobs get the granted files and variables as they are now`,
    async () => {
      const chosen = await choose()
      const world = makeWorld({
        "hermes/.env": dotenv({
          ...chosen,
          GRANTED_TOKEN: "own-value",
          OTHER_TOKEN: "no",
          OPENAI_API_KEY: providerKey
        }),
        "hermes/token.json": "one",
        "hermes/unlisted.json": "no",
        [`hermes/${odd}`]: everyByte
      })
      const grant = (credential_files) =>
        replace(
          world,
          "hermes/config.yaml",
          configOf(
            { credential_files, env_passthrough: ["GRANTED_TOKEN", "OPENAI_API_KEY"] },
            { plugins: { enabled: [plugin], entries: { [plugin]: { settings: { command: ["env"] } } } } }
          )
        )
      grant(["token.json", odd, "later.json"])
      const { sh, run, warnings } = world.library()
      const out = async (command) => (await sh(command, { yolo: true })).stdout
      const variables = 'echo "$GRANTED_TOKEN,$OTHER_TOKEN,$OPENAI_API_KEY"'
      expect(await out(`cd ~/.hermes; cat token.json; sha256sum <sub*/*; ls; cd /; ${variables}`)).toBe(
        `one${createHash("sha256").update(everyByte).digest("hex")}  -\nsub dir\ntoken.json\nown-value,,\n`
      )
      if (mounts) {
        const change =
          "cd ~/.hermes; chmod 666 token.json || echo x >token.json || mv token.json b || touch c || cat token.json; cd /"
        expect(await out(change)).toBe("one")
      } else expect(await out("stat -c %a ~/.hermes/token.json ~/.hermes")).toBe("400\n700\n")

      replace(world, "hermes/token.json", "two")
      world.write("hermes/later.json", "new")
      const job = await run(startJob(`cat ~/.hermes/token.json ~/.hermes/later.json; ${variables}`), { yolo: true })
      await run(awaitJob(job, 30))
      expect(job.log.text()).toBe("twonewown-value,,\n")

      grant(["later.json"])
      expect(await out("ls ~/.hermes/*.json ~/.hermes/*/* | sed 's,.*/,,'")).toBe("later.json\n")
      grant([])
      expect(await out("cat ~/.hermes/later.json || echo gone")).toBe("gone\n")
      if (mounts) expect(fs.readdirSync(world.path("hermes/runtime/credentials/files"))).toEqual([])
      expect(warnings).toEqual([expect.stringContaining("OPENAI_API_KEY is not passed")])
    }
  )
}

/** A remote account whose home is the world's `remote/`. It records the arguments of each process. */
const remoteWorld = (credential_files, files = {}) => {
  const world = makeWorld(
    { "hermes/config.yaml": configOf({ credential_files }), "remote/.keep": "", ...files },
    { TERMINAL_ENV: "ssh", TERMINAL_SSH_HOST: "box.test", TERMINAL_CWD: "/", OPENAI_API_KEY: providerKey }
  )
  const started = []
  const backends = Layer.succeed(Backends, {
    open: () =>
      Effect.map(openLocal({ backend: "local", path: process.env.PATH }), (local) => ({
        spawn: (argv) => {
          started.push(argv.join(" "))
          return local.spawn(["env", `HOME=${world.path("remote")}`, ...argv])
        }
      }))
  })
  const grant = (list) => replace(world, "hermes/config.yaml", configOf({ credential_files: list }))
  const held = () => fs.readdirSync(world.path("remote/.hermes")).filter((name) => name !== ".synced")
  return { ...world, started, grant, held, library: () => world.library({ backends }) }
}

describe("which credential files are passed", () => {
  it("only regular files of the profile that are none of its stores, after links resolve", async () => {
    const refused = {
      "../outside": "relative to the profile",
      "/etc/hostname": "relative to the profile",
      "./.ENV": "own stores",
      ".env.bak": "own stores",
      "config.yaml": "own stores",
      "mcp-tokens/a.json": "own stores",
      "profiles/work/token.json": "another profile",
      "to-outside": "out of the profile",
      "to-store": "own stores",
      "second-name": "own stores",
      "behind-pairing/a.json": "own stores",
      "to-work/token.json": "another profile",
      "behind-profile/token.json": "another profile",
      folder: "not a regular file",
      pipe: "not a regular file",
      large: "larger than 1 MiB",
      "key.json": "provider key",
      "wide.json": "provider key"
    }
    const world = remoteWorld([...Object.keys(refused), "linked.json", "full", "missing.json"], {
      outside: "x",
      "hermes/auth.json": "{}",
      "hermes/profiles/work/token.json": "x",
      "hermes/behind-profile/token.json": "x",
      "hermes/behind-pairing/a.json": "x",
      "hermes/folder/real.json": "fine",
      "hermes/full": Buffer.alloc(2 ** 20, "a"),
      "hermes/large": Buffer.alloc(2 ** 20 + 1),
      "hermes/key.json": `{"key": "${providerKey}"}`,
      "hermes/wide.json": Buffer.from(providerKey, "utf16le")
    })
    const links = {
      "to-outside": "../outside",
      "to-store": "auth.json",
      "to-work": "profiles/work",
      "profiles/moved": "../behind-profile",
      pairing: "behind-pairing",
      "linked.json": "folder/real.json"
    }
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, world.path(`hermes/${name}`))
    fs.linkSync(world.path("hermes/auth.json"), world.path("hermes/second-name"))
    execFileSync("mkfifo", [world.path("hermes/pipe")])
    const { sh, warnings } = world.library()
    await sh("true")
    expect([world.held(), world.read("remote/.hermes/full").length]).toEqual([["full", "linked.json"], 2 ** 20])
    expect(warnings).toEqual(
      Object.entries(refused).map(([path, reason]) => expect.stringMatching(`"${path}" is not passed.*${reason}`))
    )
    world.write("hermes/folder/real.json", providerKey)
    await sh("true")
    expect(world.held()).toEqual(["full"])
  })
})

describe("credential files in a remote account", () => {
  it("cost no process while the list is empty or nothing has changed, and are in no argument", async () => {
    const world = remoteWorld([], { "hermes/token.json": "very-private" })
    const { sh } = world.library()
    await sh("true")
    expect([world.started.length, world.exists("hermes/runtime/credentials")]).toEqual([1, false])
    world.grant(["token.json"])
    await sh("true")
    await sh("true")
    expect([world.started.length, world.held()]).toEqual([2, ["token.json"]])
    expect(world.started.join()).not.toContain("very-private")
  })

  it("are withdrawn by a later process, after which an empty list is free again", async () => {
    const world = remoteWorld(["token.json"], { "hermes/token.json": "one" })
    await world.library().sh("true")
    world.grant([])
    await world.library().sh("true")
    expect([fs.readdirSync(world.path("remote/.hermes")), world.started.length]).toEqual([[], 4])
    await world.library().sh("true")
    expect(world.started.length).toBe(5)
  })

  it("never replace or remove a file that is the account's own", async () => {
    const names = ["different", "equal", "replaced", "link"]
    const world = remoteWorld(names, {
      ...Object.fromEntries(names.map((name) => [`hermes/${name}`, "ours"])),
      "remote/.hermes/different": "theirs",
      "remote/.hermes/equal": "ours"
    })
    fs.symlinkSync("../nowhere", world.path("remote/.hermes/link"))
    const { sh, warnings } = world.library()
    await sh("true")
    replace(world, "remote/.hermes/replaced", "theirs")
    world.grant([])
    await sh("true")
    expect(names.slice(0, 3).map((name) => world.read(`remote/.hermes/${name}`))).toEqual(["theirs", "ours", "theirs"])
    expect([fs.readlinkSync(world.path("remote/.hermes/link")), world.exists("remote/nowhere")]).toEqual([
      "../nowhere",
      false
    ])
    expect(warnings).toEqual([
      expect.stringMatching(/"different" is not passed.*a different file/),
      expect.stringMatching(/"link" is not passed.*a different file/),
      expect.stringMatching(/"replaced" is withdrawn, but stays/)
    ])
  })

  it("reach many sessions that start at once, with no warning", async () => {
    const world = remoteWorld(["token.json"], { "hermes/token.json": "one" })
    const { sh, warnings } = world.library()
    const read = () =>
      Promise.all([..."abcdefgh"].map(async (session) => (await sh("cat ~/.hermes/token.json", { session })).stdout))
    expect(await read()).toEqual(Array(8).fill("one"))
    replace(world, "hermes/token.json", "two")
    expect([await read(), warnings]).toEqual([Array(8).fill("two"), []])
  })

  it("are sent again to a sandbox that was made anew", async () => {
    const service = await daytonaStandIn()
    onTestFinished(service.close)
    const world = makeWorld(
      { "hermes/config.yaml": configOf({ credential_files: ["token.json"] }), "hermes/token.json": "one" },
      service.variables
    )
    const { sh } = world.library()
    await sh("true")
    const [{ computer }] = service.sandboxes
    computer.halt()
    fs.rmSync(`${computer.home}/.hermes`, { recursive: true })
    // This one may be the one to find that the shell has gone.
    await sh("true").catch(() => {})
    expect((await sh("cat ~/.hermes/token.json")).stdout).toBe("one")
  })
})

describe.skipIf(docker === undefined)("credential files on docker", () => {
  const variables = docker && dotenv(dockerVariables(docker))
  const read = "cat /root/.hermes/a/token.json"
  const profile = (folder, terminal, token) => ({
    [`${folder}/.env`]: variables,
    [`${folder}/config.yaml`]: configOf({ credential_files: ["a/token.json"], ...terminal }),
    [`${folder}/a/token.json`]: token
  })

  it("can be read by the container's own user and by no other user of the host, and outlive their stage", async () => {
    const world = makeWorld(profile("hermes", { docker_extra_args: ["--user", "1234"] }, "one"))
    fs.chmodSync(world.path("hermes/a/token.json"), 0o600)
    const exec = async (command) =>
      (await world.start(["exec", "--", command], { prefix: ["sh", "-c", 'umask 077; exec "$@"', "sh"] }).done).stdout
    expect(await exec(`id -u; ${read}`)).toBe("1234\none")
    const asOther = (path) => spawnSync("cat", [world.path(path)], { uid: nobody, gid: nobody }).status
    expect([asOther("hermes/config.yaml"), asOther("hermes/runtime/credentials/files/a/token.json")]).toEqual([0, 1])
    fs.rmSync(world.path("hermes/runtime"), { recursive: true })
    expect(await exec(read)).toBe("one")
    const { Mounts } = await engine()
      .getContainer((await exec("hostname")).trim())
      .inspect()
    expect(Mounts.find(({ Destination }) => Destination === "/root/.hermes").RW).toBe(false)
  })

  it("stay apart, like granted variables, between profiles that share a key", async () => {
    const shared = { docker_shared_container_key: "team", env_passthrough: ["MINE"] }
    const world = makeWorld(
      {
        ...profile("hermes", shared, "first"),
        ...profile("hermes/profiles/work", shared, "second"),
        ...profile("hermes/profiles/bare", { ...shared, credential_files: [] }, "third"),
        "hermes/profiles/work/.env": `${variables}MINE=work\n`
      },
      { MINE: "launch" }
    )
    const { sh } = world.library()
    const seen = []
    for (const name of ["default", "work", "bare", "default"])
      seen.push((await sh(`${read}; echo " $MINE"`, { profile: name })).stdout)
    expect(seen).toEqual(["first launch\n", "second work\n", " \n", "first launch\n"])
  })

  it("yield, with a warning, to a volume at their place", async () => {
    const world = makeWorld(profile("hermes", { docker_volumes: ["~/:/root/.hermes/skills:ro"] }, "one"))
    expect(await world.hermes("exec", "--", "ls /root/.hermes")).toMatchObject({
      stdout: "skills\n",
      stderr: expect.stringContaining("your mount at /root/.hermes/skills is in the way")
    })
  })
})

for (const [name, variables] of [
  ["bubblewrap", bubblewrap],
  ["singularity", images && singularityVariables(images.directory)]
]) {
  it.skipIf(!variables || !isRoot)(
    `on ${name}, an unprivileged user's ~/.hermes shows the granted file alone`,
    async () => {
      const world = makeWorld(
        {
          "home/.hermes/config.yaml": configOf({ credential_files: ["token.json"] }),
          "home/.hermes/.env": "A_TOKEN=private",
          "home/.hermes/token.json": "one"
        },
        { ...variables, HERMES_HOME: undefined }
      )
      const command = "ls -A ~/.hermes; cat ~/.hermes/token.json"
      expect(await world.start(["exec", "--", command], { uid: world.unprivileged() }).done).toMatchObject({
        stdout: "token.json\none",
        stderr: ""
      })
    }
  )
}

it.skipIf(bubblewrap === undefined)("prune deletes the copies once no sandbox is open on them", async () => {
  const files = { "hermes/token.json": "one", "hermes/config.yaml": configOf({ credential_files: ["token.json"] }) }
  const world = makeWorld(files, bubblewrap)
  const copiesAfterPrune = async () => {
    expect((await world.hermes("sandbox", "prune")).status).toBe(0)
    return fs.readdirSync(world.path("hermes/runtime/credentials/files"))
  }
  const { sh, runtime } = world.library()
  await sh("true")
  expect(await copiesAfterPrune()).toEqual(["token.json"])
  await runtime.dispose()
  expect(await copiesAfterPrune()).toEqual([])
  expect((await world.library().sh("cat ~/.hermes/token.json")).stdout).toBe("one")
})
