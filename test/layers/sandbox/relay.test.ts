/** The relay, over a link to a real shell that each test bends in its own way. */
import { randomBytes } from "node:crypto"
import * as fs from "node:fs"
import { expect, it, onTestFinished } from "vitest"
import { RelayedProcess } from "../../../src/layers/sandbox/relay/RelayedProcess.js"
import { windowSize } from "../../../src/layers/sandbox/relay/script.js"
import { Computer, Log } from "../../support/hostedStandIn.js"
import { eventually } from "../../support/world.js"

const start = async (script, { patienceSeconds = 60, sent = (text) => [text], logged = (text) => text } = {}) => {
  const base = fs.mkdtempSync("/tmp/hermes-test-")
  const computer = new Computer(base, "any")
  const log = new Log()
  const outages = []
  const run = async ([program, ...args]) => {
    const child = computer.start(program, args).on("close", () => log.end())
    child.stdout.on("data", (chunk) => log.add(logged(chunk.toString())))
    return {
      send: async (text) => sent(text).forEach((copy) => void child.stdin.write(copy)),
      follow: (onText) => new Promise((resolve) => log.follow(onText, resolve)),
      dispose: async () => {}
    }
  }
  const onOutage = ({ message }) => outages.push(message)
  const process = await RelayedProcess.open(run, ["bash", "-c", script], { patienceSeconds, onOutage })
  onTestFinished(() => {
    process.drop()
    computer.halt()
    fs.rmSync(base, { recursive: true })
  })
  expect(await process.ready).toBe(true)
  return { process, computer, log, outages }
}

const read = async (stream) => {
  const chunks = []
  for await (const chunk of stream) chunks.push(chunk)
  return Buffer.concat(chunks)
}

it("carries more than a window of any bytes each way, once, though every message arrives twice", async () => {
  const { process, computer } = await start("tee /dev/stderr; exit 3", { sent: (text) => [text, text] })
  const bytes = randomBytes(windowSize + 1)
  process.begin()
  const outputs = Promise.all([read(process.stdout), read(process.stderr)])
  await process.write(bytes)
  process.closeInput()
  expect((await outputs).map((output) => output.equals(bytes))).toEqual([true, true])
  expect(await process.status).toBe(3)
  await eventually(() => computer.processes().length === 0)
})

it("holds a writer back while nobody reads, and ends it when it is abandoned", async () => {
  const { process, log } = await start("yes", { patienceSeconds: 4 })
  const size = () => log.entries.join("").length
  process.begin()
  await eventually(() => size() > windowSize)
  const heartbeats = () => log.entries.join("").split(" B ").length
  const before = heartbeats()
  await eventually(() => heartbeats() > before)
  expect(size()).toBeLessThan(windowSize * 1.1)
  process.abandon()
  expect(await process.status).toBe(141)
})

it("keeps the input open by heartbeats, and ends it when they stop", async () => {
  let isAlive = true
  const sent = (text) => (isAlive ? [text] : [])
  const { process, computer, log } = await start("cat; touch ended", { patienceSeconds: 2, sent })
  process.begin()
  await eventually(() => / B 5 /.test(log.entries.join("")))
  expect(computer.has("ended")).toBe(false)
  isAlive = false
  await eventually(() => computer.has("ended"))
})

it("starts nothing for a host that never speaks", async () => {
  const { computer, log } = await start("touch ran", { patienceSeconds: 1 })
  await eventually(() => log.ended)
  expect(computer.has("ran")).toBe(false)
})

it("gives no status, and passes nothing on, after a damaged message", async () => {
  const { process } = await start("cat", { sent: (text) => [text.replace("aGVs", "aGVsaGVs")] })
  process.begin()
  await process.write(Buffer.from("hello"))
  process.closeInput()
  expect((await read(process.stdout)).toString()).toBe("")
  expect(await process.status).toBeUndefined()
})

it("gives no status for output with a hole in it", async () => {
  const logged = (text) => text.replace(/^\w+ O 1 .*\n/m, "")
  const { process, outages } = await start("seq 10000; cat", { logged })
  process.begin()
  expect(await process.status).toBeUndefined()
  expect(outages).toEqual(["a part of the output is missing from the log"])
})

it("leaves the process no descriptor of its own and no ignored signal", async () => {
  const probe = "ls /proc/$$/fd; grep SigIgn /proc/self/status; true"
  const { process, computer } = await start(probe)
  process.begin()
  const direct = (await read(computer.start("bash", ["-c", probe]).stdout)).toString()
  expect(direct).toMatch(/^0\n1\n2\n.*SigIgn/s)
  expect((await read(process.stdout)).toString()).toBe(direct)
})
