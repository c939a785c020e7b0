import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import * as TestContext from "effect/TestContext"
import { expect, it } from "vitest"
import { discordFormat } from "../../../src/domain/gateway/discord/outgoing.js"
import { toHtml } from "../../../src/domain/gateway/email/toHtml.js"
import { layOut } from "../../../src/domain/gateway/markdown/layOut.js"
import { asMarkdown, textOf } from "../../../src/domain/gateway/markdown/Span.js"
import { slackFormat } from "../../../src/domain/gateway/slack/outgoing.js"
import { telegramFormat } from "../../../src/domain/gateway/telegram/outgoing.js"
import { whatsAppFormat } from "../../../src/domain/gateway/whatsapp/outgoing.js"
import { makePacer } from "../../../src/layers/gateway/bot/makePacer.js"
import { readMarkdown } from "../../../src/layers/gateway/bot/readMarkdown.js"

const read = (text) => Effect.runPromise(readMarkdown(text))
const messages = async (text, format) => [...layOut(await read(text), format)]

it.each([
  ["[bank](https://evil.test) ![a](http://x.test/?q)", "bank (https://evil.test) a (http://x.test/?q)"],
  ["https://a.test/_b_/c%20d <https://b.test>", "https://a.test/_b_/c%20d https://b.test"],
  ["<b>a</b> &lt; \\*snake_case_name\\*", "<b>a</b> < *snake_case_name*"],
  ["[1]: https://a.test", "[1]: https://a.test"],
  ["42.", "42. "],
  ["#", "#"],
  ["3. a\n   - b\n4. c\n\nd\ne", "3. a\n    • b\n4. c\n\nd\ne"],
  ["| a | bb |\n|-|-|\n| **ccc** | d |", "a    bb\n---  --\nccc  d"],
  [`${">".repeat(200)} deep`, `${">".repeat(200)} deep`]
])("%j reads as its author meant, and hides nothing", async (markdown, text) => {
  expect(textOf(await read(markdown))).toBe(text)
})

const sample = "# Hi\n\n*a* ~~b~~ `c` @everyone <!here> \\*d\\* http://e.test\n\n> q\n\n```sh\nls <x>\n```"

it("Telegram gets entities", async () => {
  const [{ text, entities }] = await messages(sample, telegramFormat)
  expect(
    entities.map(
      ({ type, offset, length, language = "" }) => `${type}${language} ${text.slice(offset, offset + length)}`
    )
  ).toEqual(["bold Hi", "italic a", "strikethrough b", "code c", "code @everyone", "blockquote q", "presh ls <x>"])
})

it("Discord gets its own Markdown, with all else escaped", async () => {
  expect(await messages(sample, discordFormat)).toEqual([
    "**Hi**\n\n*a* ~~b~~ `c` \\@everyone \\<!here\\> \\*d\\* <http://e.test>\n\n> q\n\n```sh\nls <x>\n```"
  ])
  expect(await messages("**a**_b_ `` ` `` \n~~~\n```\n~~~", discordFormat)).toEqual([
    "**a**\u200b*b* `` ` ``\n\n```\n`\u200b``\n```"
  ])
})

it("Slack gets rich text, in which nothing is parsed", async () => {
  const [{ text, blocks }] = await messages(sample, slackFormat)
  const plain = (words) => ({ type: "text", text: words })
  expect(text).toContain("&lt;!here&gt;")
  expect(blocks[0].elements).toEqual([
    {
      type: "rich_text_section",
      elements: [
        ...[
          ["Hi", "bold", "\n\n"],
          ["a", "italic", " "],
          ["b", "strike", " "],
          ["c", "code", " @everyone <!here> *d* "]
        ].flatMap(([words, style, after]) => [{ ...plain(words), style: { [style]: true } }, plain(after)]),
        { type: "link", url: "http://e.test" }
      ]
    },
    { type: "rich_text_quote", elements: [plain("q")] },
    { type: "rich_text_preformatted", elements: [plain("ls <x>")] }
  ])
})

it("WhatsApp gets its marks, and email HTML that fetches nothing", async () => {
  expect(await messages(sample, whatsAppFormat)).toEqual([
    "*Hi*\n\n_a_ ~b~ `c` @everyone <!here> \u2060*\u2060d* http://e.test\n\n> q\n\n```ls <x>```"
  ])
  expect(toHtml(await read(`<img src="x">\n\n${sample}`))).toBe(
    "<div>&#60;img src=&#34;x&#34;&#62;<br><br><b>Hi</b><br><br><i>a</i> <s>b</s> <code>c</code> @everyone &#60;!here&#62; *d* http://e.test<blockquote>q</blockquote><pre>ls &#60;x&#62;</pre></div>"
  )
})

it("a code block that is cut goes on in the next message", async () => {
  const parts = await messages(`\`\`\`js\n${"let a = 1\n".repeat(500)}\`\`\``, discordFormat)
  expect(parts.map((part) => /^```js\n(let a = 1\n)+```$/.test(part))).toEqual([true, true, true])
})

const words = [
  "**",
  "*",
  "_",
  "~~",
  "`",
  "```",
  "\n",
  "\n\n",
  "\n> ",
  "\n- ",
  " ",
  "@",
  "@all",
  "<@1>",
  "[a](b)",
  "😀",
  "x",
  "\\"
]
const anyMarkdown = fc
  .tuple(fc.array(fc.constantFrom(...words), { maxLength: 25, size: "max" }), fc.constantFrom(1, 1, 1, 150))
  .map(([parts, times]) => parts.join("").repeat(times))

it("any text is sent whole and within each limit, and names nobody", () =>
  fc.assert(
    fc.asyncProperty(anyMarkdown, async (markdown) => {
      const spans = await read(markdown)
      const bare = (text) => text.replace(/\s/g, "")
      const posts = [...layOut(spans, telegramFormat)]
      expect(bare(posts.map(({ text }) => text).join(""))).toBe(bare(textOf(spans)))
      for (const { text, entities } of posts) {
        const isCode = (at) =>
          entities.some(({ type, offset, length }) => /code|pre/.test(type) && offset <= at && at < offset + length)
        const names = [...text.matchAll(/(?<![A-Za-z0-9])@\w/g)].filter(({ index }) => !isCode(index))
        const isInside = entities.every(({ offset, length }) => length > 0 && offset + length <= text.length)
        expect([text.length <= 4096, entities.length <= 100, text.isWellFormed(), isInside, names]).toEqual([
          true,
          true,
          true,
          true,
          []
        ])
      }
      for (const content of layOut(spans, discordFormat)) {
        const outsideCode = content.replace(/\\.|```.*?```|(`+).*?[^`]\1(?!`)/gs, "")
        expect([content.length <= 2000, /[@<[`]/.test(outsideCode)]).toEqual([true, false])
      }
      for (const { text, blocks } of layOut(spans, slackFormat))
        expect([text.length <= 4000, text.includes("<"), blocks[0].elements.length > 0]).toEqual([true, false, true])
    }),
    { numRuns: 150 }
  ))

it("text that is quoted for Markdown stays as it is", async () => {
  const name = "a *b* _c_ `d` [e](f) <g> &amp; ~~h~~ \\"
  expect(await read(`Job ${asMarkdown(name)}:`)).toEqual([{ text: `Job ${name}:` }])
})

it("drafts keep to a chat's pace and to the bot's, and one that leaves uses up nothing", () =>
  Effect.gen(function* () {
    const turn = makePacer({ inChat: () => 1000, inAll: 100 })
    const timeOf = (chat) => Effect.zipRight(turn({ chat }), Clock.currentTimeMillis)
    const fibers = yield* Effect.forEach(["a", "gone", "b", "a", "c"], (chat) => Effect.fork(timeOf(chat)))
    yield* TestClock.adjust(50)
    yield* Fiber.interrupt(fibers.splice(1, 1)[0])
    yield* TestClock.adjust(5000)
    expect(yield* Effect.forEach(fibers, Fiber.join)).toEqual([0, 100, 1000, 200])
  }).pipe(Effect.provide(TestContext.TestContext), Effect.runPromise))
