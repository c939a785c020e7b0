import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { maxPictureBytes } from "../../domain/media/Picture.js"
import { TerminalScope } from "../../services/terminal/TerminalScope.js"
import { useBrowser } from "../browser/useBrowser.js"
import { keepInCache, uniqueName } from "../media/documentCache.js"
import { loadPicture } from "../media/loadPicture.js"
import { browserResult, needsBrowser } from "../tools/browser.js"
import type { Tool } from "../tools/Tool.js"
import { defineTool, forModel } from "../tools/Tool.js"
import { askAboutPicture } from "./askAboutPictures.js"

const question = Schema.String.pipe(Schema.minLength(1)).annotations({ description: "What you want to know of it." })

export const visionTools: ReadonlyArray<Tool> = [
  defineTool({
    ...{ ...needsBrowser, name: "browser_vision", title: "Look at the page" },
    description:
      "Takes a screenshot of the browser's window, and answers a question about it. `send_file` gives the user its `screenshot_path`.",
    parameters: Schema.Struct({ question }),
    run: (input) =>
      Effect.gen(function* () {
        const seen = yield* useBrowser({ kind: "screenshot" })
        const bytes = seen.screenshot
        if (bytes === undefined) return yield* browserResult(seen)
        const screenshot_path = yield* keepInCache(
          yield* (yield* TerminalScope).policy,
          uniqueName("doc", "screenshot.png"),
          {
            size: bytes.length,
            pour: (take) => take(bytes)
          }
        )
        // An MCP client is sent the picture, and may have no use for a model of ours.
        const answer = yield* Effect.match(askAboutPicture({ mediaType: "image/png", bytes }, input.question), {
          onSuccess: (analysis) => ({ analysis }),
          onFailure: ({ message }) => ({ analysis: null, note: message })
        })
        return yield* browserResult(seen, { ...answer, screenshot_path })
      })
  }),
  defineTool({
    name: "vision_analyze",
    title: "Look at an image",
    effect: "fetches",
    description: `Answers a question about a PNG, JPEG, GIF or WebP image of up to ${maxPictureBytes / 1e6} MB.`,
    parameters: Schema.Struct({
      image_url: Schema.String.annotations({
        description: "An http or https URL, a path in the sandbox, or a data URL."
      }),
      question
    }),
    run: (input) =>
      loadPicture(input.image_url).pipe(
        Effect.flatMap((picture) => askAboutPicture(picture, input.question)),
        Effect.flatMap(forModel),
        Effect.map((analysis) => ({ success: true, analysis }))
      )
  })
]
