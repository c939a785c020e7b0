/** A process that records `count` commands. Given `dieAt`, it writes only `share` of that line, and kills itself. */
import fs from "node:fs"
import * as Effect from "effect/Effect"
import * as AuditLogFile from "../../../src/layers/audit/AuditLogFile.js"
import { decided } from "../../support/audit.js"

const [directory, user, count, dieAt, share] = process.argv.slice(2)
const { writeSync } = fs
let lines = 0
fs.writeSync = (file, bytes, ...rest) => {
  if (rest.length > 0 || ++lines !== Number(dieAt)) return writeSync(file, bytes, ...rest)
  writeSync(file, bytes.subarray(0, Math.floor(bytes.length * Number(share))))
  return process.kill(process.pid, "SIGKILL")
}

const log = AuditLogFile.make(
  { name: "default", directory },
  Effect.succeed({ redact: (text) => text, managed: { enforce: true }, settings: {}, problems: [] }),
  { warn: (text) => Effect.die(text) }
)
const write = Effect.gen(function* () {
  for (let index = 0; index < Number(count); index++) {
    const finish = yield* log.record(decided({ user, command: `${index} ${"x".repeat(1500)}` }))
    yield* finish({ status: "ran", exit_code: 0 })
  }
})
void Effect.runPromise(write)
