/** The ways that one sandbox has to log in: key files, and the agent. */
import { existsSync, readFileSync } from "node:fs"
import * as Either from "effect/Either"
import * as Redacted from "effect/Redacted"
import type { AnyAuthMethod, BaseAgent, ParsedKey } from "ssh2"
import ssh2 from "ssh2"
import type { Hop } from "../../../domain/sandbox/ssh/Hop.js"
import type { SshSpec } from "../../../domain/sandbox/ssh/SshSpec.js"
import { passphraseVariable } from "../../../domain/sandbox/ssh/SshSpec.js"
import { causeOf, messageOf } from "../../os/systemError.js"

export interface Logins {
  /** In the order that they are tried. */
  readonly methods: ReadonlyArray<AnyAuthMethod>
  /** Why each key file that is not among them could not be used, with the fix. */
  readonly problems: ReadonlyArray<string>
}

/** Bytes that hold the public half. OpenSSH's format leaves that readable even in a locked key. */
const publicParts = (file: string): Array<Buffer> =>
  [file, `${file}.pub`].flatMap((path) => {
    const text = Either.getOrElse(
      Either.try(() => readFileSync(path, "latin1")),
      () => ""
    )
    const [, body] = /^-----BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text) ?? /^\S+ (AAAA\S+)/.exec(text) ?? []
    return body === undefined ? [] : [Buffer.from(body, "base64")]
  })

/** A server allows few attempts, so the agent offers the named keys first, and under `IdentitiesOnly` no others. */
const agentFor = (socket: string, files: ReadonlyArray<string>, only: boolean): BaseAgent => {
  const agent = new ssh2.OpenSSHAgent(socket)
  const list = agent.getIdentities.bind(agent)
  const named = files.flatMap(publicParts)
  const isNamed = (key: ParsedKey): boolean => named.some((part) => part.includes(key.getPublicSSH()))
  agent.getIdentities = (done) =>
    list((error, found = []) => {
      const keys = found as Array<ParsedKey>
      done(error, [...keys.filter(isNamed), ...(only ? [] : keys.filter((key) => !isNamed(key)))])
    })
  return agent
}

export class Keyring {
  /** Unlocking is slow by design, so it is done once. */
  private readonly unlocked = new Map<string, ParsedKey>()

  constructor(private readonly spec: SshSpec) {}

  loginsFor({ user: username, identityFiles, identitiesOnly, agent }: Hop): Logins {
    const usual = ["id_ed25519", "id_ecdsa", "id_rsa"].map((name) => `${this.spec.home}/.ssh/${name}`)
    const files = identityFiles.length > 0 ? identityFiles : usual.filter((file) => existsSync(file))
    const keys = files.map((file) => this.open(file))
    const byKey = keys
      .filter(Either.isRight)
      .map(({ right: key }): AnyAuthMethod => ({ type: "publickey", username, key }))
    const byAgent: Array<AnyAuthMethod> =
      agent === undefined ? [] : [{ type: "agent", username, agent: agentFor(agent, files, identitiesOnly) }]
    return {
      methods: identityFiles.length > 0 ? [...byKey, ...byAgent] : [...byAgent, ...byKey],
      problems: keys.filter(Either.isLeft).map(({ left }) => left)
    }
  }

  private open(file: string): Either.Either<ParsedKey, string> {
    const unusable = (cause: string, fix?: string): Either.Either<never, string> =>
      Either.left(
        `cannot use the key ${file} (${cause}). ${fix ?? `Check ${file === this.spec.key ? "terminal.ssh_key" : "IdentityFile"}`}, or add the key to ssh-agent.`
      )
    const bytes = Either.try(() => readFileSync(file))
    if (Either.isLeft(bytes)) return unusable(causeOf(bytes.left))
    const plain = ssh2.utils.parseKey(bytes.right)
    if (!(plain instanceof Error))
      return plain?.isPrivateKey() ? Either.right(plain) : unusable("it is not a private key")
    if (!/passphrase/i.test(plain.message)) return unusable(messageOf(plain))

    const { passphrase } = this.spec
    if (passphrase === undefined)
      return unusable("it has a passphrase", `Set ${passphraseVariable} in the profile's .env`)
    const key = this.unlocked.get(file) ?? ssh2.utils.parseKey(bytes.right, Redacted.value(passphrase))
    if (key instanceof Error) return unusable("the passphrase does not unlock it", `Correct ${passphraseVariable}`)
    this.unlocked.set(file, key)
    return Either.right(key)
  }
}
