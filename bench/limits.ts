/** Each limit refuses quickly in little memory, and below the limits, cost grows no faster than the input. */

import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, truncateSync, writeFileSync } from "node:fs"
import { request } from "node:http"
import { dirname } from "node:path"
import type { Row } from "./measure.js"
import { millis } from "./measure.js"
import { watchPeak } from "./memory.js"
import { binDirectory, freshEnvironment } from "./setting.js"

const mebibyte: number = 2 ** 20
const capMb = 512

interface Case {
  readonly args: ReadonlyArray<string>
  /** Below the home. A number is the size of a file of zeros. */
  readonly files?: Readonly<Record<string, string | number>>
  readonly input?: string
}

interface Cost {
  readonly time: number
  readonly megabytes: number
  readonly output: string
}

const start = (
  scratch: string,
  { args, files = {} }: Case
): { readonly child: ReturnType<typeof spawn>; readonly peak: () => number } => {
  const env = freshEnvironment(scratch)
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(`${env.HOME}/${name}`), { recursive: true })
    writeFileSync(`${env.HOME}/${name}`, typeof content === "string" ? content : "")
    if (typeof content === "number") truncateSync(`${env.HOME}/${name}`, content)
  }
  const { hook, megabytes } = watchPeak(env)
  const flags = [`--max-old-space-size=${capMb}`, "-r", hook, `${binDirectory}/hermes.cjs`]
  const child = spawn(process.execPath, [...flags, ...args], { env, cwd: env.HOME })
  return { child, peak: megabytes }
}

/** The quickest of three whole processes. */
const costOf = async (scratch: string, sample: Case): Promise<Cost> => {
  const runs: Array<Cost> = []
  for (let run = 0; run < 3; run++) {
    const { child, peak } = start(scratch, sample)
    const began = performance.now()
    let output = ""
    for (const stream of [child.stdout, child.stderr])
      stream?.on("data", (chunk: Buffer) => {
        if (output.length < 10_000) output += chunk
      })
    child.stdin?.on("error", () => {}).end(sample.input)
    await once(child, "close")
    runs.push({ time: performance.now() - began, megabytes: peak(), output })
  }
  return runs.reduce((best, each) => (each.time < best.time ? each : best))
}

const lines = (count: number, line: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("")
const judged = (command: string): Case => ({
  args: ["approvals", "test", "--batch"],
  input: `${JSON.stringify({ command })}\n`
})
const running = (files: NonNullable<Case["files"]>): Case => ({ args: ["exec", "--", "echo ran"], files })
const aliases = `a0: &a0 [x, x]\n${lines(60, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`)}`

const refusals: ReadonlyArray<readonly [name: string, sample: Case, says: RegExp]> = [
  ["A config.yaml of 1 GiB", running({ ".hermes/config.yaml": 1024 * mebibyte }), /4 MiB/],
  ["A .env of 1 GiB", running({ ".hermes/.env": 1024 * mebibyte }), /4 MiB/],
  ["YAML aliases that double 60 times", running({ ".hermes/config.yaml": aliases }), /alias/],
  ["A command of 10 MiB", judged(`echo ${"a ".repeat(5 * mebibyte)}`), /"block".*1 MiB/],
  ["A command nested 100,000 deep", judged(`${"$(echo ".repeat(100_000)}${")".repeat(100_000)}`), /"block".*64/],
  ["Braces for 2^40 words", judged(`echo ${"{a,b}".repeat(40)}`), /"ask".*10,000/],
  [
    "Delivery of 5 GiB",
    { args: ["media", "resolve"], files: { "big.bin": 5120 * mebibyte }, input: "MEDIA:~/big.bin" },
    /50 MB/
  ]
]

const refused = (name: string, { time, megabytes, output }: Cost, says: RegExp): Row => ({
  name,
  measured: `${millis(time)}, ${megabytes.toFixed(0)} MB`,
  baseline: "",
  result: says.test(output) ? "names the limit" : `says: ${output.slice(0, 80)}`,
  target: { text: `1 s, ${capMb} MB`, met: time < 1000 && megabytes < capMb && says.test(output) }
})

/** The body has no declared length and no end, so the server must count it. */
const endlessRequest = async (scratch: string): Promise<Cost> => {
  const key = "0123456789abcdef".repeat(2)
  const { child, peak } = start(scratch, {
    args: ["serve", "--port", "0"],
    files: { ".hermes/.env": `API_SERVER_KEY=${key}\n` }
  })
  const [said] = await once(child.stderr as NodeJS.ReadableStream, "data")
  const began = performance.now()
  const url = new URL("/v1/chat/completions", /http:\/\/127\.0\.0\.1:\d+/.exec(String(said))?.[0])
  const post = request(url, { method: "POST", headers: { authorization: `Bearer ${key}` } }).on("error", () => {})
  const pour = (): boolean => post.write(Buffer.alloc(mebibyte))
  post.on("drain", pour)
  pour()
  const [output] = await once((await once(post, "response"))[0], "data")
  const time = performance.now() - began
  post.destroy()
  child.kill("SIGTERM")
  await once(child, "close")
  return { time, megabytes: peak(), output: String(output) }
}

const audited = JSON.stringify({
  ...{ time: "2030-01-01T00:00:00.000Z", event: "decision", id: "@", user: "me", profile: "default", surface: "exec" },
  ...{
    session: null,
    backend: "local",
    command: "ls",
    cwd: "/",
    verdict: "allow",
    allowed: true,
    rule: null,
    rules: []
  },
  ...{ decided_by: "rules", status: null, exit_code: null }
})
const job = (at: number): unknown => ({ id: `job${at}`, prompt: "News", schedule: { kind: "cron", expr: "0 9 * * *" } })

/** The first size is a large one of those in real use. */
const growths: ReadonlyArray<readonly [name: string, usual: number, sample: (size: number) => Case]> = [
  [
    "Keys in config.yaml",
    2000,
    (size) => running({ ".hermes/config.yaml": lines(size, (at) => `section${at}:\n  key: value ${at}`) })
  ],
  [
    "Secrets in .env",
    200,
    (size) => running({ ".hermes/.env": lines(size, (at) => `SERVICE${at}_TOKEN=secret-value-${at}`) })
  ],
  ["Lines of a command", 1000, (size) => judged(lines(size, (at) => `grep -n "word ${at}" src/a.ts | head`))],
  [
    "Deny rules",
    500,
    (size) => running({ ".hermes/config.yaml": `approvals:\n  deny:\n${lines(size, (at) => `    - "tool${at} *"`)}` })
  ],
  [
    "Lines of the audit log",
    10_000,
    (size) => ({
      args: ["audit"],
      files: { ".hermes/logs/audit.jsonl": lines(size, (at) => audited.replace("@", String(at))) }
    })
  ],
  [
    "Cron jobs",
    50,
    (size) => ({
      args: ["cron", "list"],
      files: { ".hermes/cron/jobs.json": JSON.stringify({ jobs: Array.from({ length: size }, (_, at) => job(at)) }) }
    })
  ],
  [
    "Megabytes to deliver",
    5,
    (size) => ({ args: ["media", "resolve"], files: { "a.bin": size * 1e6 }, input: "MEDIA:~/a.bin" })
  ]
]

export const limits = async (scratch: string): Promise<Array<Row>> => {
  const rows: Array<Row> = []
  for (const [name, sample, says] of refusals) rows.push(refused(name, await costOf(scratch, sample), says))
  rows.push(refused("An HTTP request without end", await endlessRequest(scratch), /10 MiB/))
  for (const [name, usual, sample] of growths) {
    const [small, large] = [await costOf(scratch, sample(usual)), await costOf(scratch, sample(10 * usual))]
    const ratios = [large.time / small.time, large.megabytes / small.megabytes]
    rows.push({
      name: `${name}: ${(10 * usual).toLocaleString("en")}`,
      measured: `${millis(large.time)}, ${large.megabytes.toFixed(0)} MB`,
      baseline: `${usual.toLocaleString("en")}: ${millis(small.time)}, ${small.megabytes.toFixed(0)} MB`,
      result: ratios.map((ratio) => `${ratio.toFixed(1)}×`).join(", "),
      target: { text: "at most 10×", met: ratios.every((ratio) => ratio <= 10) }
    })
  }
  return rows
}
