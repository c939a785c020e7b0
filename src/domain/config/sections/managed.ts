import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const managedSettings = {
  user_may_set: setting(kinds.textOrTexts, {
    default: [],
    onlyFrom: "managed",
    entries: "names",
    help: "Keys and variables that a pin would close, and that stay the user's. Managed scope only."
  }),
  user_may_not_set: setting(kinds.textOrTexts, {
    default: [],
    onlyFrom: "managed",
    entries: "names",
    help: "Keys, whole maps and variables that keep their pinned or default values. Managed scope only."
  })
}
