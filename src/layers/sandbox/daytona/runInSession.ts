import type { Process } from "@daytonaio/sdk"
import { randomHex } from "../../os/random.js"
import type { Link } from "../relay/Link.js"
import { answered } from "./client.js"

/** A session's shell may be sh or zsh, so only the quoting that all share will do. */
const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`

/** A session runs one command at a time, so each gets its own. Deleting it deletes the command's log too. */
export const runInSession = async (process: Process, argv: ReadonlyArray<string>): Promise<Link> => {
  const session = `hermes-${randomHex(16)}`
  const dispose = (): Promise<void> => answered(process.deleteSession(session), 404)
  await answered(process.createSession(session))
  try {
    const command = `cd 2>/dev/null; ${argv.map(quote).join(" ")}`
    // Without `suppressInputEcho` the input, which holds granted secrets, is copied to the log.
    const request = { command, runAsync: true, suppressInputEcho: true }
    const id = (await answered(process.executeSessionCommand(session, request)))?.cmdId ?? ""
    return {
      send: (text) => answered(process.sendSessionCommandInput(session, id, text)),
      follow: (onText) => {
        // When a message ends in the three bytes that mark a line's stream, the SDK passes them on as text.
        const onChunk = (chunk: string): void => onText(chunk.replaceAll("\x01", "").replaceAll("\x02", ""))
        return process.getSessionCommandLogs(session, id, onChunk, onChunk)
      },
      dispose
    }
  } catch (error) {
    dispose().catch(() => {})
    throw error
  }
}
