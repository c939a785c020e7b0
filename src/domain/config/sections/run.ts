import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const runSettings = {
  "run.network_mode": setting(kinds.choice("off", "allowlist", "public", "open"), {
    default: "allowlist",
    help: "What a program under `hermes run` can reach. If `network.mode` is set and stricter, that counts."
  }),
  "run.docker_image": setting(kinds.name, {
    help: "The image for `hermes run`. Unset means `terminal.docker_image` if that is set, and else `localhost/hermes-agents`."
  })
}
