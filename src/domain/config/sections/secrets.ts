import * as kinds from "../kinds.js"
import type { Setting } from "./Setting.js"
import { setting } from "./Setting.js"

const cacheLifetime = setting(kinds.amount, {
  default: 300,
  help: "Seconds for which a process keeps the values in memory before it asks again."
})

const overrides = (byDefault: boolean): Setting<boolean> & { readonly default: boolean } =>
  setting(kinds.flag, { default: byDefault, help: "Whether its values win over the profile's `.env` and the shell." })

export const secretsSettings = {
  "secrets.sources": setting(kinds.textOrTexts, {
    default: [],
    lenient: true,
    help: "The order of secret managers. The first that has a name supplies it, but `onepassword` always goes first."
  }),
  "secrets.preserve_existing": setting(kinds.variableNames, {
    default: [],
    help: "Variables whose value in `.env` or the shell wins over every secret manager."
  }),
  "secrets.profile_alias": setting(kinds.flag, {
    default: true,
    help: "Whether a stored `BOT_TOKEN_WORK` also supplies `BOT_TOKEN` in the profile `work`."
  }),
  "secrets.command.enabled": setting(kinds.flag, { default: false, help: "Read secrets from a command's output." }),
  "secrets.command.command": setting(kinds.name, {
    help: "A command for `/bin/sh` that prints `NAME=value` lines. It runs on the host, in the profile's folder."
  }),
  "secrets.command.helper_timeout_seconds": setting(kinds.between(0.1, 600), {
    default: 3,
    help: "Seconds that the command may take."
  }),
  "secrets.command.cache_ttl_seconds": cacheLifetime,
  "secrets.command.override_existing": overrides(false),
  "secrets.onepassword.enabled": setting(kinds.flag, { default: false, help: "Read secrets with 1Password's `op`." }),
  "secrets.onepassword.env": setting(kinds.variables, {
    default: {},
    help: "Each variable with its `op://vault/item/field` reference."
  }),
  "secrets.onepassword.account": setting(kinds.name, { help: "The account. Unset means the default one of `op`." }),
  "secrets.onepassword.service_account_token_env": setting(kinds.name, {
    default: "OP_SERVICE_ACCOUNT_TOKEN",
    help: "The variable that holds a service account's token. Without a token, `op` uses your session."
  }),
  "secrets.onepassword.binary_path": setting(kinds.name, { help: "The path of `op`. Unset means the one on `PATH`." }),
  "secrets.onepassword.cache_ttl_seconds": cacheLifetime,
  "secrets.onepassword.override_existing": overrides(true),
  "secrets.bitwarden.enabled": setting(kinds.flag, {
    default: false,
    help: "Read a project of Bitwarden Secrets Manager with `bws`."
  }),
  "secrets.bitwarden.project_id": setting(kinds.name, { help: "The project's id." }),
  "secrets.bitwarden.access_token_env": setting(kinds.name, {
    default: "BWS_ACCESS_TOKEN",
    help: "The variable that holds the machine account's token."
  }),
  "secrets.bitwarden.server_url": setting(kinds.webAddress, {
    help: "The server, such as `https://vault.bitwarden.eu`. Unset means the default one of `bws`."
  }),
  "secrets.bitwarden.cache_ttl_seconds": cacheLifetime,
  "secrets.bitwarden.override_existing": overrides(true)
}
