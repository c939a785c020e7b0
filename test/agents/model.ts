/** A model on loopback that makes a fixed list of tool calls, in each vendor's wire format, and then says `all done`. */
import { once } from "node:events"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { onTestFinished } from "vitest"

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("")

/** Each has the path that it answers, the tools' results in a request, and the reply for one call or for none. */
const formats = [
  {
    path: /\/v1\/messages(\?|$)/,
    results: ({ messages }) => messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result"),
    reply: (call, id, { model }) =>
      named([
        {
          type: "message_start",
          message: {
            id,
            type: "message",
            role: "assistant",
            model,
            content: [],
            usage: { input_tokens: 1, output_tokens: 1 }
          }
        },
        {
          type: "content_block_start",
          index: 0,
          content_block: call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "" }
        },
        {
          type: "content_block_delta",
          index: 0,
          delta: call
            ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
            : { type: "text_delta", text: "all done" }
        },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
        { type: "message_stop" }
      ])
  },
  {
    path: /\/responses$/,
    results: ({ input }) => input.filter(({ type }) => /_output$/.test(type)),
    reply: (call, id) =>
      named([
        { type: "response.created", response: { id } },
        {
          type: "response.output_item.done",
          item: call
            ? { type: "function_call", call_id: id, name: call.name, arguments: JSON.stringify(call.input) }
            : { type: "message", role: "assistant", content: [{ type: "output_text", text: "all done" }] }
        },
        { type: "response.completed", response: { id } }
      ])
  },
  {
    path: /\/chat\/completions$/,
    results: ({ messages }) => messages.filter(({ role }) => role === "tool"),
    reply: (call, id, { model }) => {
      const asked = call && { name: call.name, arguments: JSON.stringify(call.input) }
      const delta = call
        ? { tool_calls: [{ index: 0, id, type: "function", function: asked }] }
        : { content: "all done" }
      const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 }
      const chunks = [
        { choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason: null }] },
        { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage }
      ].map((chunk) => JSON.stringify({ id, object: "chat.completion.chunk", created: 1, model, ...chunk }))
      return [...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join("")
    }
  },
  {
    path: /:streamGenerateContent/,
    results: ({ contents }) => contents.flatMap(({ parts }) => parts).flatMap((part) => part.functionResponse ?? []),
    reply: (call) => {
      const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "all done" }
      return `data: ${JSON.stringify({ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] })}\n\n`
    }
  }
]

/** `calls` are `{name, input}`. A request with no tools, as for a title, gets none of them. */
export const startModel = async (calls) => {
  const seen = { headers: [], bodies: [], results: [] }
  const server = createServer(async (request, response) => {
    const body = await text(request)
    const format = request.method === "POST" && formats.find(({ path }) => path.test(request.url))
    if (!format) return response.writeHead(200, { "content-type": "application/json" }).end("{}")
    const fields = JSON.parse(body)
    const results = format.results(fields).map((result) => JSON.stringify(result))
    seen.headers.push(JSON.stringify(request.headers))
    seen.bodies.push(body)
    if (results.length > seen.results.length) seen.results = results
    const call = fields.tools?.length > 0 ? calls[results.length] : undefined
    return response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(format.reply(call, `call_${seen.bodies.length}`, fields))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close().closeAllConnections())
  const host = `127.0.0.1:${server.address().port}`
  return { seen, host, url: `http://${host}` }
}
