import * as Effect from "effect/Effect"
import { noBrowser } from "../../domain/browser/BrowserAction.js"
import type { Check } from "../../domain/config/Check.js"
import { checks } from "../../domain/config/Check.js"
import type { Browsers } from "../../services/browser/Browsers.js"
import { ProfileConfig } from "../../services/config/ProfileConfig.js"
import { Launch } from "../../services/Launch.js"
import { chromiumPath } from "../browser/chromiumPath.js"

/** Most people need no browser, so only one that was chosen and is missing is a warning. */
export const checkBrowser: Effect.Effect<Array<Check>, never, Browsers | ProfileConfig | Launch> = Effect.gen(
  function* () {
    const chosen = (yield* (yield* ProfileConfig).resolution).settings["browser.executable_path"]
    const [path, { host }] = [yield* chromiumPath, yield* Launch]
    if (path === undefined && chosen !== undefined && chosen !== "none")
      return checks("browser", "warning", [`browser.executable_path: ${chosen} is not the absolute path of a program.`])
    if (path === undefined)
      return checks("browser", "info", [`The browser tools are off. ${chosen === undefined ? noBrowser : ""}`.trim()])
    const asRoot = host.uid === 0 ? " As root it runs without its own sandbox: run hermes as another user." : ""
    return checks("browser", "ok", [`The browser tools use ${path}.${asRoot}`])
  }
)
