/** A process that records `count` commands, once its stdin has closed. */
import { readFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as AuditLogFile from "../../../src/layers/audit/AuditLogFile.js"
import { decided } from "../../support/audit.js"

const [directory, user, count] = process.argv.slice(2)
const log = AuditLogFile.make(
  { name: "default", directory },
  Effect.succeed({ redact: (text) => text, managed: { enforce: true } }),
  { warn: (text) => Effect.die(text) }
)
console.log("ready")
readFileSync(0)
for (let index = 0; index < Number(count); index++) {
  const finish = await Effect.runPromise(log.record(decided({ user, command: `${index} ${"x".repeat(5000)}` })))
  await Effect.runPromise(finish({ status: "ran", exit_code: 0 }))
}
