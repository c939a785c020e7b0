/** The gateway's baselines: Node programs that make the same HTTP exchanges with `fetch`, and check and store nothing. */

/** Takes the services' URL and the bots' tokens. Its prompt is as long as ours is with its tools. */
export const bareBot = `const [url, ...tokens] = process.argv.slice(2)
const post = (path, body) =>
  fetch(url + path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) })
const call = async (token, method, body) => (await (await post("/bot" + token + "/" + method, body)).json()).result
const system = { role: "system", content: "word ".repeat(2850) }
const answer = async (token, { chat, text }) => {
  const typing = call(token, "sendChatAction", { chat_id: chat.id, action: "typing" })
  const events = await (await post("/v1/chat/completions", { messages: [system, { role: "user", content: text }] })).text()
  const { content } = JSON.parse(events.slice("data:".length, events.indexOf("\\n"))).choices[0].delta
  await Promise.all([typing, call(token, "sendMessage", { chat_id: chat.id, text: content })])
}
tokens.forEach(async (token) => {
  for (let offset = 0; ; )
    for (const { update_id, message } of await call(token, "getUpdates", { offset, timeout: 30 })) {
      offset = update_id + 1
      answer(token, message)
    }
})`

/** Takes the services' URL. It parses each delta of the model's, and writes one of its own. */
export const bareRelay = `const server = require("node:http").createServer(async (request, response) => {
  const body = await require("node:stream/consumers").text(request)
  let unfinished = ""
  for await (const bytes of (await fetch(process.argv[2] + request.url, { method: "POST", body })).body) {
    const events = (unfinished + Buffer.from(bytes)).split("\\n\\n")
    unfinished = events.pop()
    for (const event of events)
      if (!event.endsWith("[DONE]")) response.write("data: " + JSON.stringify(JSON.parse(event.slice(5))) + "\\n\\n")
  }
  response.end()
})
server.listen(0, "127.0.0.1", () => console.error("http://127.0.0.1:" + server.address().port + "/v1"))`
