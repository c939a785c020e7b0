/** The protocol's lines, to and from a server that runs in a sandbox. */
import { PassThrough, Writable } from "node:stream"
import { lastWordsMark } from "../../domain/mcp/lastWords.js"
import type { ServerStart } from "../../services/mcp/ToolServers.js"
import { atMost } from "../os/within.js"
import type { OpenTransport } from "./childTransport.js"
import { graceMillis, linesOver } from "./childTransport.js"

export const sandboxTransport = async ({ start }: ServerStart, hint: string): Promise<OpenTransport> => {
  const output = new PassThrough()
  const input = new Writable({ write: (chunk, _, done) => void server.write(chunk).then(() => done(), done) })
  const { transport, hear, lastWords } = linesOver(output, input)
  let hasEnded = false
  const server = await start((chunk) => {
    const mark = hasEnded ? -1 : chunk.indexOf(lastWordsMark)
    if (!hasEnded) output.write(mark < 0 ? chunk : chunk.subarray(0, mark))
    hasEnded ||= mark >= 0
    if (hasEnded) hear(Buffer.from(chunk.subarray(mark + 1)).toString())
  })
  void server.ended.then(() => setImmediate(() => transport.close()))
  return {
    transport,
    lastWords: () => `${lastWords()}\n${hint}`.trim(),
    close: async () => {
      await server.closeInput()
      await atMost(server.ended, graceMillis)
      await server.close()
    }
  }
}
