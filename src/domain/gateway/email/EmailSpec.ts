import * as Either from "effect/Either"
import type { Resolution } from "../../config/resolve.js"
import { outboundOf } from "../../web/Outbound.js"
import { plainAddress } from "./address.js"

export interface MailServer {
  readonly protocol: "IMAP" | "SMTP"
  readonly host: string
  readonly port: number
  readonly security: "tls" | "starttls" | "plain"
  readonly isVerified: boolean
}

export interface EmailSpec {
  /** As it was written, since it is the login too. */
  readonly address: string
  readonly password: string
  readonly imap: MailServer
  readonly smtp: MailServer
  readonly pollSeconds: number
  /** The name that the receiving server gives itself in `Authentication-Results`. */
  readonly serverId: string | undefined
  readonly skipsAttachments: boolean
  /** Hermes Agent's switch to believe any `From`. It only earns a warning. */
  readonly asksForTrust: boolean
  readonly extraCaFile: string | undefined
}

const required = ["address", "password", "imap_host", "smtp_host"] as const

const variableOf = (key: string): string => `EMAIL_${key.toUpperCase()}`

const wrong = (key: string, must: string): Either.Either<never, string> =>
  Either.left(`${variableOf(key)} must be ${must}.`)

/** No message quotes a value. */
export const emailSpec = (resolution: Resolution): Either.Either<EmailSpec | undefined, string> => {
  const { settings } = resolution
  const text = (key: (typeof required)[number]): string | undefined => settings[`email.${key}`]

  const serverOf = (protocol: MailServer["protocol"]): Either.Either<MailServer, string> => {
    const key = protocol === "IMAP" ? "imap" : "smtp"
    const host = (text(`${key}_host`) ?? "").replace(/^\[(.*)\]$/, "$1").toLowerCase()
    if (!/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/.test(host))
      return wrong(`${key}_host`, "a host name, with no scheme or port")
    const port = settings[`email.${key}_port`]
    const usual = (protocol === "IMAP" ? port !== 143 : port === 465) ? "tls" : "starttls"
    const security = settings[`email.${key}_security`] ?? usual
    return Either.right({ protocol, host, port, security, isVerified: settings[`email.${key}_tls_verify`] })
  }

  return Either.gen(function* () {
    const missing = required.filter((key) => text(key) === undefined)
    // Other programs read a variable such as EMAIL_ADDRESS too, so one alone asks for no bot.
    if (missing.length >= required.length - 1) return undefined
    if (missing.length > 0)
      return yield* Either.left(`Set ${missing.map(variableOf).join(" and ")} in the profile's .env.`)
    const [address = "", password = ""] = required.map(text)
    if (plainAddress(address) === undefined) return yield* wrong("address", "one bare address, as in bot@example.org")
    return {
      address,
      password,
      imap: yield* serverOf("IMAP"),
      smtp: yield* serverOf("SMTP"),
      pollSeconds: settings["email.poll_interval"],
      serverId: settings["email.authserv_id"]?.toLowerCase(),
      skipsAttachments: settings["email.skip_attachments"],
      asksForTrust: settings["email.trust_from_header"] || !settings["email.require_authenticated_sender"],
      extraCaFile: outboundOf(resolution).extraCaFile
    }
  })
}

const exposureOf = ({ protocol, host, security, isVerified }: MailServer): Array<string> => {
  if (/^(localhost|127(\.\d+){3}|::1)$/.test(host) || (security !== "plain" && isVerified)) return []
  const cause = security === "plain" ? "SECURITY turns TLS off" : "TLS_VERIFY is false"
  return [`EMAIL_${protocol}_${cause}, so anyone on the way to ${host} can read the password and the mail.`]
}

const unnamedServer =
  "EMAIL_AUTHSERV_ID is not set, so the topmost Authentication-Results header counts, whoever wrote it. Set it to the first word of that header in a mail that this inbox received."

const noTrust =
  "EMAIL_TRUST_FROM_HEADER and require_authenticated_sender have no effect: a sender counts only when the receiving server authenticated it."

/** What an operator must hear when the bot starts. */
export const emailWarnings = ({ imap, smtp, serverId, asksForTrust }: EmailSpec): Array<string> => [
  ...[imap, smtp].flatMap(exposureOf),
  ...(serverId === undefined ? [unnamedServer] : []),
  ...(asksForTrust ? [noTrust] : [])
]
