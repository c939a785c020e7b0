/** The time to judge a text of 1 MiB, from sending it to a started process until its verdict. It is only classified. */
import type { ChildProcessByStdio } from "node:child_process"
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"
import type { Readable, Writable } from "node:stream"
import { parse } from "unbash"
import { hostile } from "./hostileCommands.js"
import type { Row } from "./measure.js"
import { atMost, median, millis } from "./measure.js"

/** A process of `approvals test --batch`. */
export type Batch = ChildProcessByStdio<Writable, Readable, null>

const mebibyte = 1024 * 1024

/** The time for each text, one after the other in one new process. */
const timesOf = async (start: () => Batch, texts: ReadonlyArray<string>): Promise<Array<number>> => {
  const child = start()
  const verdicts = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const times: Array<number> = []
  // The answer to an empty command shows that start-up is over.
  for (const command of ["", ...texts]) {
    const line = `${JSON.stringify({ command })}\n`
    const sent = performance.now()
    child.stdin.write(line)
    if ((await verdicts.next()).done === true) throw new Error("hermes ended before its verdict")
    times.push(performance.now() - sent)
  }
  child.stdin.end()
  await once(child, "close")
  return times.slice(1)
}

const scriptOf = (size: number, suffix: (at: number) => string): string => {
  let script = ""
  for (let at = 0; ; at++) {
    const n = suffix(at)
    const block = `if [ -f "$f${n}" ]; then cp "$f${n}" out${n}/ && echo "copied $f${n}" >> log${n}; fi\ngit status${n && ` d${n}`} | head -n 5${n}\n`
    if (script.length + block.length > size) return script
    script += block
  }
}

const parseTime = (script: string): number => {
  const start = performance.now()
  parse(script)
  return performance.now() - start
}

/** `parse` leaves a word's parts until they are read, and `hermes` meets a script with code that is not yet compiled. */
const wholeParseTime = (script: string): number => {
  const program = `
    import { readFileSync } from "node:fs"
    import { forEachChild, parse } from ${JSON.stringify(import.meta.resolve("unbash"))}
    const visit = (node) => { forEachChild(node, visit) }
    const script = readFileSync(0, "utf8")
    const start = performance.now()
    visit(parse(script))
    console.log(performance.now() - start)`
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", program], { input: script, env: {} }))
}

const rounds = 3

interface Hostile {
  readonly name: string
  readonly text: string
}

/** One process judges every hostile text, to find those that are worth timing in a process of their own. */
export const slowestTexts = async (start: () => Batch): Promise<Array<Hostile>> => {
  const texts = Object.entries(hostile).map(([name, make]) => ({ name, text: make(mebibyte).slice(0, mebibyte) }))
  const times = await timesOf(
    start,
    texts.map(({ text }) => text)
  )
  const ranked = texts.map((each, at) => ({ ...each, time: times[at] ?? 0 }))
  return ranked.sort((left, right) => right.time - left.time).slice(0, 3)
}

export const longTexts = async (start: () => Batch, suspects: ReadonlyArray<Hostile>): Promise<Array<Row>> => {
  const alone = async (text: string): Promise<number> => (await timesOf(start, [text]))[0] ?? Number.NaN
  const [short, long] = [scriptOf(100 * 1024, () => ""), scriptOf(mebibyte, () => "")]
  parse(long)
  const samples: Array<Array<number>> = []
  for (let round = 0; round < rounds; round++)
    samples.push([await alone(short), await alone(long), parseTime(long), wholeParseTime(long)])
  const [small = 0, large = 0, parser = 0, wholeParser = 0] = [0, 1, 2, 3].map((at) =>
    median(samples.map((sample) => sample[at] ?? 0))
  )
  const varied = await alone(scriptOf(mebibyte, String))

  let worst = { name: "", time: 0 }
  for (const { name, text } of suspects) {
    const time = await alone(text)
    if (time > worst.time) worst = { name, time }
  }

  return [
    {
      name: "A script of 1 MiB",
      measured: millis(large),
      baseline: `100 KiB: ${millis(small)}`,
      result: `${(large / small).toFixed(1)}×`,
      target: { text: "linear, at most 10.24× and a quarter", met: large / small <= 12.8 }
    },
    atMost({ name: "The same", ours: large, baseline: ["the parser alone, warm", parser], target: 3 }),
    atMost({
      name: "The same",
      ours: large,
      baseline: ["the parser in a new process, with every word read", wholeParser]
    }),
    atMost({ name: "One whose lines all differ", ours: varied, baseline: ["that script", large] }),
    {
      name: `The slowest of ${Object.keys(hostile).length} hostile texts of 1 MiB (${worst.name})`,
      measured: millis(worst.time),
      baseline: `that script: ${millis(large)}`,
      result: `${(worst.time / large).toFixed(1)}×`,
      target: { text: "at most 1 s", met: worst.time <= 1000 }
    }
  ]
}
