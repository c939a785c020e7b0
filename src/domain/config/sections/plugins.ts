import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const pluginsSettings = {
  "plugins.enabled": setting(kinds.textOrTexts, {
    default: [],
    lenient: true,
    help: "The plugins that may register a backend: names in `plugins/`, paths or installed packages."
  }),
  "plugins.disabled": setting(kinds.textOrTexts, {
    default: [],
    grows: true,
    entries: "names",
    help: "Plugins that never load. All layers are combined."
  })
}
