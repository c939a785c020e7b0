/** Puts the proxy's certificate in a sandbox, beside the roots that the sandbox trusts already. */
import { rootCertificates } from "node:tls"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import { bundleVariables, extraVariables, trustSettingFiles } from "../../../domain/host/trustVariables.js"
import type { TerminalPolicy } from "../../../domain/policy/TerminalPolicy.js"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"
import type { Sandbox } from "../../../services/sandbox/Backends.js"
import { randomHex } from "../../os/random.js"
import { within } from "../../os/within.js"
import { systemNetwork } from "../../web/Network.js"

export interface Trust {
  /** In the sandbox. */
  readonly folder: string
  /** False once the files are gone. */
  readonly isAlive: () => boolean
  readonly remove: () => void
}

/** The files that the user has told commands to trust. */
export const ownTrustFiles = ({ environment }: TerminalPolicy): Array<string> => [
  ...new Set(
    [...bundleVariables, ...extraVariables].flatMap((name) => {
      const path = environment.get(name)
      return path === undefined ? [] : [Redacted.value(path)]
    })
  )
]

/**
 * Takes a name, the certificate, the home of commands and the user's files. An image with no roots asks for Node's. The files last until the
 * input ends, which it does when this process dies.
 */
const script: string = `name=$1 own=$2 HOME=\${3:-$HOME}; shift 3
for base in /tmp /dev/shm /var/tmp "$HOME"; do mkdir -m 755 "$base/$name" 2>/dev/null && folder=$base/$name && break; done
[ -n "$folder" ] && cd "$folder" || exit 1
trap 'rm -f bundle.pem extra.pem; rmdir "$folder"' EXIT
umask 022
add() { [ -f "$1" ] && [ -s "$1" ] && cat "$1" 2>/dev/null && echo; }
once() { [[ $added == *"<$1>"* ]] || { added+="<$1>"; add "$1"; }; }
{ echo "$own"; for file in "$@" ${[...bundleVariables, ...extraVariables].map((name) => `"$${name}"`).join(" ")}; do once "$file"; done; } >extra.pem
for store in ${systemNetwork.caStores.join(" ")} ""; do add "$store" >bundle.pem && break; done
if [ -z "$store" ]; then echo roots; IFS= read -r -d '' roots; echo "$roots" >bundle.pem; fi
added+="<$store>"
shopt -s nocasematch
for file in ${trustSettingFiles.join(" ")}; do
  [ -f "$file" ] && while read -r line || [ -n "$line" ]; do
    case $line in cafile[\\ =]* | cert[\\ =]* | sslcainfo[\\ =]* | cainfo[\\ =]*) line=/\${line#*/}; once "\${line%[\\"\\']}" ;; esac
  done <"$file"
done >>bundle.pem 2>/dev/null
cat extra.pem >>bundle.pem && echo "$folder" && read -r`

const answerSeconds = 30

export const installTrust = (
  sandbox: Sandbox,
  backend: string,
  certificate: string,
  policy: TerminalPolicy
): Effect.Effect<Trust, BackendFailed> =>
  Effect.gen(function* () {
    const name = `.hermes-ca-${randomHex(8)}`
    const home = Redacted.value(policy.environment.get("HOME") ?? Redacted.make(""))
    const argv = [
      "bash",
      "--noprofile",
      "--norc",
      "-c",
      script,
      "bash",
      name,
      certificate,
      home,
      ...ownTrustFiles(policy)
    ]
    const process = yield* sandbox.spawn(argv)
    let isAlive = true
    const remove = (): void => {
      process.closeInput()
      process.abandon()
    }
    const answer = new Promise<string | undefined>((resolve) => {
      const listen = async (): Promise<void> => {
        let said = ""
        for await (const chunk of process.stdout) {
          said = (said + Buffer.from(chunk).toString()).slice(-4096)
          if (said === "roots\n") await process.write(Buffer.from(`${rootCertificates.join("\n")}\0`))
          if (said.endsWith(`/${name}\n`)) resolve(said.split("\n").at(-2))
        }
        isAlive = false
        resolve(undefined)
      }
      void listen()
    })
    const folder = Option.getOrUndefined(
      yield* Effect.onInterrupt(within(answer, answerSeconds * 1000), () => Effect.sync(remove))
    )
    if (folder !== undefined) return { folder, isAlive: () => isAlive, remove }
    remove()
    const reason = "the certificate for network.credentials could not be written. It needs mkdir, cat and room in /tmp."
    return yield* new BackendFailed({ backend, reason })
  })
