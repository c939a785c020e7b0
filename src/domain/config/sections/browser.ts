import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const browserSettings = {
  "browser.executable_path": setting(kinds.name, {
    variable: "AGENT_BROWSER_EXECUTABLE_PATH",
    help: "The absolute path of the Chromium for the browser tools, or `none`. Unset means one that the system has installed."
  }),
  "browser.inactivity_timeout": setting(kinds.seconds, {
    default: 120,
    lenient: true,
    help: "A session's browser ends, with its cookies, after this many seconds without a call or a running turn."
  }),
  "browser.command_timeout": setting(kinds.seconds, {
    default: 30,
    lenient: true,
    help: "The seconds that one browser action may take."
  }),
  "agent.image_input_mode": setting(kinds.choice("auto", "native", "text"), {
    default: "auto",
    harmless: true,
    help: "`native` sends pictures to the main model, and `text` has `auxiliary.vision` describe them."
  })
}
