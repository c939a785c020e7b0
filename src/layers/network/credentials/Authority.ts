/** A certificate authority for one sandbox. Its key cannot be exported, and ends with this process. */
import "reflect-metadata"
import { KeyObject, webcrypto } from "node:crypto"
import { isIP } from "node:net"
import * as x509 from "@peculiar/x509"

export interface ServerIdentity {
  readonly key: string
  readonly cert: string
}

export interface Authority {
  /** In PEM. */
  readonly certificate: string
  /** `host` is as `normalHost` gives it. */
  readonly identityFor: (host: string) => Promise<ServerIdentity>
}

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" } as const

/** A forwarded port answers at all of these, so the proxy cannot tell which one a client has dialled. */
const loopbackNames: ReadonlyArray<string> = ["localhost", "127.0.0.1", "::1"]

const day: number = 24 * 60 * 60 * 1000

/** A wildcard lets a sandbox ask for any number of names. */
const mostKept = 256

/** The clock of an engine's virtual machine may be behind. */
const validFor = (days: number): { readonly notBefore: Date; readonly notAfter: Date } => ({
  notBefore: new Date(Date.now() - 7 * day),
  notAfter: new Date(Date.now() + days * day)
})

const newKeys = (isExportable: boolean): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(algorithm, isExportable, ["sign", "verify"])

/** Python's strict mode wants the key usages and both key identifiers. */
export const makeAuthority = async (): Promise<Authority> => {
  const [keys, serverKeys] = await Promise.all([newKeys(false), newKeys(true)])
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=hermes sandbox proxy",
    keys,
    signingAlgorithm: algorithm,
    ...validFor(3650),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey)
    ]
  })
  const key = KeyObject.from(serverKeys.privateKey).export({ type: "pkcs8", format: "pem" }).toString()

  const issue = async (host: string): Promise<ServerIdentity> => {
    const bare = host.replace(/^\[|\]$/g, "")
    const names = loopbackNames.includes(bare) ? loopbackNames : [bare]
    const certificate = await x509.X509CertificateGenerator.create({
      subject: "O=hermes",
      issuer: root.subject,
      publicKey: serverKeys.publicKey,
      signingKey: keys.privateKey,
      signingAlgorithm: algorithm,
      ...validFor(365),
      extensions: [
        new x509.BasicConstraintsExtension(false, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension(
          names.map((value) => ({ type: isIP(value) === 0 ? "dns" : "ip", value }))
        ),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey)
      ]
    })
    return { key, cert: certificate.toString("pem") }
  }

  const issued = new Map<string, { readonly identity: Promise<ServerIdentity>; readonly at: number }>()
  return {
    certificate: root.toString("pem"),
    identityFor: (host) => {
      const known = issued.get(host)
      if (known !== undefined && Date.now() - known.at < 30 * day) return known.identity
      if (issued.size >= mostKept) issued.clear()
      const identity = issue(host)
      issued.set(host, { identity, at: Date.now() })
      return identity
    }
  }
}
