/** A mail server's faults, in words that name the fix and hold no password. */
import type { ConnectionOptions } from "node:tls"
import type { EmailSpec, MailServer } from "../../../domain/gateway/email/EmailSpec.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { causeOf, codeOf } from "../../os/systemError.js"
import { systemNetwork } from "../../web/Network.js"
import { tlsOptions } from "../../web/trust.js"

export const failed = (reason: string, isLasting: boolean = false): PlatformFailed =>
  new PlatformFailed({ platform: "email", reason, isLasting })

export const tlsOf = ({ extraCaFile }: EmailSpec, { isVerified }: MailServer): ConnectionOptions => ({
  ...tlsOptions(systemNetwork, { extraCaFile }),
  rejectUnauthorized: isVerified
})

/** A server may repeat what it was sent, in any of the forms that a login takes. */
export const quotable = ({ address, password }: EmailSpec, text: string): string =>
  [`\0${address}\0${password}`, password]
    .map((secret) => Buffer.from(secret).toString("base64"))
    .concat(password)
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text)
    .replace(/\p{Cc}+/gu, " ")
    .slice(0, 200)
    .trim()

export const loginRefused = ({ protocol }: MailServer): PlatformFailed =>
  failed(
    `the ${protocol} server refused the login. Check EMAIL_ADDRESS and EMAIL_PASSWORD: many providers want an app password.`,
    true
  )

export const outage = (spec: EmailSpec, { protocol, host, port }: MailServer, error: unknown): PlatformFailed => {
  const [server, cause] = [`the ${protocol} server ${host}:${port}`, quotable(spec, causeOf(error))]
  if (/certificate/i.test(cause)) {
    const fix = `Check EMAIL_${protocol}_HOST, or name a private CA's file in NODE_EXTRA_CA_CERTS.`
    return failed(`the certificate of ${server} is not trusted (${cause}). ${fix}`)
  }
  const isNotTls = /wrong version number|packet length too long/i.test(causeOf(error))
  const fix = `Check the network, EMAIL_${protocol}_HOST, EMAIL_${protocol}_PORT and EMAIL_${protocol}_SECURITY.`
  return failed(
    `${server} cannot be used (${isNotTls ? "it does not start with TLS" : cause || codeOf(error)}). ${fix}`
  )
}
