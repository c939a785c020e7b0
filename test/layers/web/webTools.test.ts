import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { readPage } from "../../../src/layers/web/readPage.js"
import { fakeNetwork, makeCertificate, openWeb, startSite } from "../../support/web.js"
import { eventually } from "../../support/world.js"

const open = async (answer, files, resolve) => {
  const site = await startSite(answer)
  const network = fakeNetwork([site], resolve)
  return { site, network, ...openWeb(network, files) }
}
const redirect = (location, status = 302) => ({ status, headers: { location } })
const typed = (type, body) => ({ headers: { "content-type": type }, body })
const blocking = (rest) => `security: {website_blocklist: {enabled: true, ${rest}}}\n`

describe("the guarded client", () => {
  it("keeps credentials within the origin, and does not bring them back", async () => {
    const next = { "/1": "/2", "/2": "http://a.test:81/3", "/3": "http://a.test/4" }
    const { fetch, site } = await open(({ url }) => (next[url] ? redirect(next[url]) : "done"))
    const headers = { authorization: "a", "x-key": "b", accept: "c/d" }
    expect(await fetch("http://a.test/1", { headers })).toMatchObject({ status: 200, url: "http://a.test/4" })
    expect(site.requests.map(({ headers: got }) => [got.host, got.authorization, got["x-key"], got.accept])).toEqual([
      ["a.test", "a", "b", "c/d"],
      ["a.test", "a", "b", "c/d"],
      ["a.test:81", undefined, undefined, "c/d"],
      ["a.test", undefined, undefined, "c/d"]
    ])
  })

  it("checks and records each redirect, also one from the operator's own server", async () => {
    const files = { "hermes/config.yaml": blocking("domains: [bad.test]") }
    const { fetch, audit } = await open(({ url }) => redirect(url.slice(1) || "/", 307), files)
    expect((await fetch("http://a.test/http://bad.test/")).message).toMatch(/after a redirect, .*forbids bad\.test/)
    expect(audit().map(({ command, status, rule, decided_by }) => [command, status, rule, decided_by])).toEqual([
      ["GET http://a.test/http://bad.test/", null, null, "rules"],
      ["GET http://a.test/http://bad.test/", "ran", null, "rules"],
      ["GET http://bad.test/", "refused", "web.blocklist", "web"]
    ])
    expect((await fetch("http://a.test/file:///a")).rule).toBe("web.scheme")
    expect((await fetch("http://10.0.0.1/http://10.0.0.1/", { configured: true })).message).toMatch(
      /redirect, .*private/
    )
    expect((await fetch("http://a.test/http://b.test/", { body: "key" })).message).toMatch(/body to another origin/)
    expect((await fetch("http://a.test/")).message).toMatch(/more than 10 times/)
  })

  it("looks nothing up for a URL with a secret, and shows the secret nowhere", async () => {
    const { extract, network, audit } = await open(() => "x", { "hermes/.env": "MY_TOKEN=Planted12345" })
    const result = await extract({ urls: ["http://Planted12345.a.test/", "http://a.test/%50lanted12345"] })
    expect(result.error).toMatch(/holds one of this profile's secrets/)
    expect(JSON.stringify([result, audit()])).not.toMatch(/lanted/)
    expect(network.lookups).toEqual([])
  })

  it("blocks when DNS fails, a shared file is missing or the policy is broken", async () => {
    const failing = await open(
      () => "x",
      {},
      () => Promise.reject(new Error("EAI_AGAIN"))
    )
    expect((await failing.fetch("http://a.test")).rule).toBe("web.dns")
    const listed = await open(() => "x", { "hermes/config.yaml": blocking("shared_files: [list]") })
    expect((await listed.fetch("http://a.test")).message).toMatch(/hermes\/list: the file is missing/)
    expect(listed.warnings).toEqual([expect.stringContaining("Web access is off")])
    for (const [list, rule] of [
      ["a.test", "web.blocklist"],
      ["b.test", undefined]
    ]) {
      listed.world.write("hermes/list", list)
      expect((await listed.fetch("http://a.test")).rule).toBe(rule)
    }
    const broken = await open(() => "x", { "hermes/config.yaml": "terminal: [" })
    expect((await broken.fetch("http://a.test"))._tag).toBe("PolicyUnavailable")
    expect([...failing.network.dialled, ...broken.network.dialled]).toEqual([])
  })

  it.each([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
    ["deflate", deflateSync],
    ["deflate", deflateRawSync]
  ])("limits a body in %s after decompression", async (encoding, compress) => {
    const { fetch } = await open(() => ({
      headers: { "content-encoding": encoding },
      body: compress("a".repeat(5000))
    }))
    expect((await fetch("http://a.test", { maxBytes: 5000 })).body).toHaveLength(5000)
    expect((await fetch("http://a.test", { maxBytes: 4999 })).message).toMatch(/larger than the limit/)
  })

  it("stops at the limit in a body that expands without end, and refuses what it cannot expand", async () => {
    const member = gzipSync(Buffer.alloc(2 ** 22))
    const replies = {
      "/bomb": { headers: { "content-encoding": "gzip" }, body: Buffer.concat(Array(1000).fill(member)) },
      "/twice": { headers: { "content-encoding": "gzip, gzip" }, body: gzipSync(member) },
      "/empty": { headers: { "content-encoding": "gzip" }, body: Buffer.concat(Array(1000).fill(gzipSync(""))) },
      "/broken": { headers: { "content-encoding": "gzip" }, body: "this is plain" }
    }
    const { fetch, site } = await open(({ url }) => replies[url])
    expect((await fetch("http://a.test/bomb")).message).toMatch(/larger than the limit/)
    expect((await fetch("http://a.test/empty", { maxBytes: 1000 })).message).toMatch(/larger than the limit/)
    expect((await fetch("http://a.test/twice")).message).toMatch(/compressed in a way/)
    expect(await fetch("http://a.test/broken")).toMatchObject({ _tag: "WebFailed", fault: "unreadable" })
    await eventually(() => site.sockets.size === 0)
  })

  it("reaches a port that browsers refuse, and follows a location in UTF-8", async () => {
    const location = Buffer.from("/é").toString("latin1")
    const { fetch, site } = await open(({ url }) => (url === "/" ? redirect(location) : { status: 401, body: "no" }))
    expect(await fetch("http://a.test:6000/")).toMatchObject({ status: 401, url: "http://a.test:6000/%C3%A9" })
    expect(site.requests.map(({ headers }) => headers.host)).toEqual(["a.test:6000", "a.test:6000"])
  })

  it.each([407, 421, 999])("sends a request once, and reports its status of %i", async (status) => {
    const { fetch, site } = await open(() => ({ status, body: "no" }))
    expect(await fetch("http://a.test/", { body: "order" })).toMatchObject({ status })
    expect(site.requests).toHaveLength(1)
  })

  it.each([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
    ["deflate", deflateRawSync]
  ])("takes no part of a %s body for the whole, and an empty one for empty", async (encoding, compress) => {
    const whole = compress(Array.from({ length: 5000 }, (_, line) => line).join("\n"))
    const headers = { "content-encoding": encoding }
    const { fetch } = await open(({ url }) => ({ headers, body: whole.subarray(0, url === "/cut" ? 2000 : 0) }))
    expect((await fetch("http://a.test/cut"))._tag).toBe("WebFailed")
    expect((await fetch("http://a.test/empty")).body).toHaveLength(0)
  })

  it("follows the first of two locations", async () => {
    const { fetch } = await open(({ url }) => (url === "/" ? redirect(["/first", "/second"]) : "done"))
    expect((await fetch("http://a.test/")).url).toBe("http://a.test/first")
  })

  it("does not repeat the value of a header that cannot be sent", async () => {
    const { fetch } = await open(() => "done")
    const { _tag, message } = await fetch("http://a.test/", { headers: { "x-key": "private\nkey" } })
    expect([_tag, message.includes("private")]).toEqual(["WebFailed", false])
  })

  it("dials once for a server that hangs up without an answer", async () => {
    const { fetch, network } = await open((_, response) => void response.destroy())
    expect((await fetch("http://a.test/")).message).toMatch(/ECONNRESET/)
    expect(network.dialled).toHaveLength(1)
  })

  it("ends a body that is endless, slow or cut short, and leaves no connection open", async () => {
    const { fetch, site } = await open(({ url }, response) => {
      if (url !== "/silent") response.write("a".repeat(2000), () => url === "/cut" && response.destroy())
    })
    expect((await fetch("http://a.test/", { maxBytes: 1000 })).message).toMatch(/larger than/)
    for (const path of ["slow", "silent"])
      expect((await fetch(`http://a.test/${path}`, { seconds: 0.1 })).message).toMatch(/no full answer in 0.1 s/)
    expect((await fetch("http://a.test/cut")).message).toMatch(/ECONNRESET/)
    await eventually(() => site.sockets.size === 0)
  })
})

describe("web_extract", () => {
  it("gives HTML as Markdown, with secrets hidden", async () => {
    const html = `<html><head><title>A &amp; B</title><style>p{}</style></head><body><nav>menu</nav><h2>Head</h2>
      <p>Some <a href="../x?a=1">link</a><script>evil()</script> <img alt="cat" src="data:,1"> Planted12345</p>
      <ul><li>one<li>two</ul><pre>a\n  b</pre><table><tr><th>k<th>v<tr><td>1<td>2</table>`
    const { extract } = await open(() => typed("text/html", html), { "hermes/.env": "MY_TOKEN=Planted12345" })
    const content =
      "## Head\n\nSome [link](http://a.test/x?a=1) [IMAGE: cat] [REDACTED]\n\n- one\n- two\n\n```\na\n  b\n```\n\n| k | v\n| 1 | 2"
    expect(await extract({ urls: ["http://a.test/d/p"] })).toEqual({
      results: [{ url: "http://a.test/d/p", title: "A & B", content, error: null }]
    })
  })

  it.each([
    ["text/plain; charset=windows-1251", Buffer.from("e4e0", "hex"), "да"],
    ["text/html", Buffer.from('<meta charset="shift_jis">\x93\xfa', "latin1"), "日"],
    ["text/plain; charset=iso-8859-1", Buffer.from("\x93é\x94", "latin1"), "“é”"],
    ["text/plain", Buffer.from("é is not guessed", "latin1"), "\ufffd is not guessed"],
    ["text/plain; charset=utf-8", Buffer.from("\ufeffé", "utf16le"), "é"],
    ["application/json; charset=nonsense", '{"a": "<b>é"}', '{"a": "<b>é"}'],
    ["application/octet-stream", "# notes", "# notes"],
    ["text/html", "", ""]
  ])("reads %s", async (type, body, content) => {
    const { extract } = await open(() => typed(type, body))
    expect((await extract({ urls: ["http://a.test"] })).results[0]).toMatchObject({ content, error: null })
  })

  it("answers for each URL apart, and fails only if all do", async () => {
    const pages = { "/pdf": typed("application/pdf", "%PDF-"), "/zip": "PK\0\0", "/ok": "fine" }
    const { extract } = await open(({ url }) => pages[url] ?? { status: 404 })
    const { results, error } = await extract({
      urls: ["pdf", "zip", "gone", "ok"].map((path) => `http://a.test/${path}`)
    })
    const errors = [/not text \(application\/pdf, 5 bytes/, /not text/, /status 404/].map((text) =>
      expect.stringMatching(text)
    )
    expect([...results.map((result) => result.error), error]).toEqual([...errors, null, undefined])
    expect((await extract({ urls: ["a.test"] })).error).toMatch(/not a URL/)
  })

  it("gives a long page in parts that add up to it", async () => {
    const page = `a${"😀".repeat(1500)}`
    const { extract } = await open(() => page)
    const part = async (offset) =>
      (await extract({ urls: ["http://a.test"], char_limit: 2000, offset })).results[0].content
    const [first, note] = (await part(0)).split("\n")
    expect([note, first.isWellFormed(), first + (await part(2000))]).toEqual([
      expect.stringMatching(/offset 2000/),
      true,
      page
    ])
  })

  it("takes the size of a part and the time for a page from the settings", async () => {
    const { extract, world } = await open(({ url }) => (url === "/silent" ? undefined : "a".repeat(4000)), {
      "hermes/config.yaml": "web: {extract_char_limit: 2500}"
    })
    expect((await extract({ urls: ["http://a.test"] })).results[0].content).toMatch(/^a{2500}\n.*offset 2500/)
    world.write("hermes/config.yaml", "web: {extract_timeout: 0.1}")
    expect((await extract({ urls: ["http://a.test/silent"] })).results[0].error).toMatch(/no full answer in 0.1 s/)
  })

  it("gives up on a page that would hold up the process", async () => {
    const response = { url: "http://a.test", ...typed("text/html", Buffer.from("<div>".repeat(1e6))) }
    expect((await Effect.runPromise(Effect.flip(readPage(response, 0.1)))).message).toMatch(/too tangled/)
  })
})

describe("web_search", () => {
  const certificate = makeCertificate("DNS:api.tavily.com", "DNS:api.search.brave.com", "DNS:searx.test")
  const urls = ["https://x.bad.test/", "https://good.test/", "http://10.0.0.1/", "https://more.test/"]
  const results = (field) => urls.map((url) => ({ title: "T", url, [field]: "D" }))
  const searching = async (env, reply, config = "", files = {}) => {
    const site = await startSite(() => (reply.status ? reply : JSON.stringify(reply)), certificate)
    const network = fakeNetwork([site], (host) => [host === "searx.test" ? "192.168.1.2" : "93.184.216.34"])
    const all = {
      "hermes/.env": env,
      "hermes/config.yaml": blocking("domains: [bad.test]") + config,
      ca: certificate.cert
    }
    const web = openWeb(network, { ...all, ...files })
    network.caStores.push(web.world.path("ca"))
    return { site, ...web }
  }

  it.each([
    [
      "TAVILY_API_KEY=tvly-123456",
      { results: results("content") },
      { method: "POST", url: "/search", body: '{"query":"é &","max_results":6}' },
      { host: "api.tavily.com", authorization: "Bearer tvly-123456", "content-type": "application/json" }
    ],
    [
      "BRAVE_SEARCH_API_KEY=BSA123456",
      { type: "search", web: { results: results("description") } },
      { method: "GET", url: "/res/v1/web/search?q=%C3%A9+%26&count=6&text_decorations=false" },
      { host: "api.search.brave.com", "x-subscription-token": "BSA123456", accept: "application/json" }
    ],
    [
      "SEARXNG_URL=https://searx.test/sub/",
      { results: results("content") },
      { method: "GET", url: "/sub/search?q=%C3%A9+%26&format=json" },
      { host: "searx.test" }
    ]
  ])("searches with %s, and leaves blocked sites out", async (env, reply, request, headers) => {
    const { search, site } = await searching(env, reply)
    expect(await search({ query: "é &", limit: 1 })).toEqual({
      success: true,
      data: { web: [{ title: "T", url: "https://good.test/", description: "D", position: 1 }] },
      blocked_by_policy: 2
    })
    expect(site.requests).toMatchObject([{ ...request, headers }])
  })

  it.each([
    ["", {}, "", /put one of TAVILY_API_KEY, SEARXNG_URL, BRAVE_SEARCH_API_KEY/],
    ["TAVILY_API_KEY=k", {}, "web: {backend: tavily, search_backend: searxng}", /SEARXNG_URL is not set/],
    ["TAVILY_API_KEY=k", {}, "web: {backend: exa, search_backend: ''}", /'exa', which is not supported/],
    ["TAVILY_API_KEY=k", { status: 401 }, "", /status 401.*check TAVILY_API_KEY/],
    ["SEARXNG_URL=https://searx.test", { status: 403 }, "", /search\.formats/],
    ["SEARXNG_URL=https://searx.test", { status: 200, body: "<html>" }, "", /no list of results/],
    ["TAVILY_API_KEY=k\nMY_TOKEN=query-123", {}, "", /query holds one of this profile's secrets/]
  ])("says what to do (%#)", async (env, reply, config, message) => {
    const { search } = await searching(env, reply, config, { "project/.env": "SEARXNG_URL=https://searx.test" })
    expect((await search({ query: "query-123" })).error).toMatch(message)
  })
})
