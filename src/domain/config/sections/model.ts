import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const modelSettings = {
  "auth.adopt_external_logins": setting(kinds.flag, {
    default: true,
    help: "With `model.provider: anthropic` and no key, borrow Claude Code's login. False means that it is never read."
  }),

  "model.default": setting(kinds.name, {
    harmless: true,
    formerly: "model.model",
    help: "The model's name. `model: NAME` means the same."
  }),
  "model.provider": setting(kinds.name, {
    harmless: true,
    help: "A built-in provider, a named one, or `custom`. Unset means `auto`: the first whose key is set."
  }),
  "model.base_url": setting(kinds.name, { help: "The server's address, in place of the provider's own." }),
  "model.api_key": setting(kinds.name, { harmless: true, help: "That server's key." }),
  "model.key_env": setting(kinds.name, { harmless: true, help: "The variable that holds that server's key." }),
  "model.context_length": setting(kinds.amount, {
    harmless: true,
    help: "The model's context window, in tokens. Unset means 128,000, or less once the server says so."
  }),
  "model.supports_vision": setting(kinds.flag, {
    harmless: true,
    help: "Whether the model sees images. Unset means that its name, or its server's answer, decides."
  }),
  "model.api_mode": setting(kinds.name, {
    harmless: true,
    help: "`chat_completions` or `anthropic_messages`. Unset means that the provider and address decide."
  })
}
