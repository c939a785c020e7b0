/**
 * The one list of secret files. Command rules, file tools, the guard, delivery and the sandboxes all read it.
 * A place covers all that lies below it. Case never counts, as on a Mac.
 */
import { baseName, lastTwo } from "../text/paths.js"

const list = (names: string): ReadonlyArray<string> => names.trim().split(/\s+/)

/** Below any home. */
export const homeSecrets: ReadonlyArray<string> = list(`
  .ssh .aws .kube .gnupg .azure .netrc .pgpass .my.cnf .npmrc .pypirc .git-credentials .vault-token
  .docker/config.json .config/containers/auth.json .config/gh/hosts.yml .config/hub .config/glab-cli/config.yml
  .config/gcloud .config/git/credentials .config/rclone/rclone.conf .config/sops .config/doctl .config/op
  .cargo/credentials .cargo/credentials.toml .gem/credentials .config/composer/auth.json .composer/auth.json
  .oci .s3cfg .boto .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json .m2/settings.xml
  .modal.toml .local/share/com.vercel.cli/auth.json .kaggle/kaggle.json .databrickscfg
  .password-store .local/share/keyrings Library/Keychains .cache/huggingface/token .cache/huggingface/stored_tokens
  .claude/.credentials.json .codex/auth.json .codex/.credentials.json .gemini/oauth_creds.json
  .gemini/gemini-credentials.json .gemini/mcp-oauth-tokens.json .gemini/a2a-oauth-tokens.json .qwen/oauth_creds.json
  .config/github-copilot .config/cursor/auth.json .local/share/opencode/auth.json .pi/agent/auth.json
  .local/share/opencode/mcp-auth.json .copilot/config.json .copilot/mcp-oauth-config .qwen/mcp-oauth-tokens.json
  .kimi-code/credentials .kimi-code/config.toml .kimi/credentials .local/share/amp/secrets.json .amp/oauth
  .factory/auth.v2.file .factory/auth.v2.key .factory/auth.v2.keyring .factory/auth.encrypted
  .factory/mcp-oauth.v2.file .factory/mcp-oauth.v2.key`)

/** Below any profile: the keys and tokens of hermes itself, and the files that it has saved. None may be a credential file of a sandbox. */
export const profileSecrets: ReadonlyArray<string> = list(`
  .env .op.env auth.json auth .anthropic_oauth.json mcp-tokens pairing platforms/pairing vault checkpoints
  webhook_subscriptions.json cache/bws_cache.json cache/bws_cache.enc.json`)

/** Below any profile: the logins of its skills, which `terminal.credential_files` may pass to a sandbox. */
export const skillSecrets: ReadonlyArray<string> = list(
  "credentials google_token.json google_client_secret.json google_oauth_pending.json browser-profile"
)

export const systemSecrets: ReadonlyArray<string> = list(`
  /etc/shadow /etc/shadow- /etc/gshadow /etc/master.passwd /etc/ssl/private /etc/wireguard /etc/kubernetes/admin.conf
  /etc/rancher/k3s/k3s.yaml /run/secrets /var/run/secrets`)

/** A file that shows a secret file's shape, and holds no value. */
const template = /\.(example|sample|template|tpl|dist|defaults|schema|d\.ts)$/i

/** `\ufdd7` is how command analysis writes a star, as in `cat .env*`. */
const dotenv =
  /(^|\/|(?<!example|sample|template|test|defaults?)(?=\.env$))\.env(rc|\ufdd7|\.[^/]+)?$|(^|\/)\.dev\.vars(\ufdd7|\.[^/]+)?$/i

/** A file of variables. */
export const isDotenv = (path: string): boolean => dotenv.test(baseName(path)) && !template.test(path)

/** None has more than two parts. */
const keyNames: ReadonlyArray<string> = [
  String.raw`id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_\w+_key|secring\.gpg`,
  String.raw`[^/]*\.(key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx)`,
  String.raw`([^/]*[-_.])?(key|privkey\d*|private(key)?)\.pem`,
  String.raw`(service[-_]?account|client_secret|[^/]*firebase-adminsdk)[^/]*\.json|[^/]*[-_.]service[-_]?account([-_]?key)?\.json`,
  String.raw`(\.|application_default_)?credentials\.json|oauth_creds\.json|\.aws/credentials|\.streamlit/secrets\.toml`,
  String.raw`\.netrc|\.pgpass|\.git-credentials|\.vault[-_]pass(word)?(\.txt)?`,
  String.raw`Login Data|logins\.json|key4\.db`
]

const keyFile = new RegExp(`(^|/)(${keyNames.join("|")})$`, "i")

/** Android's debug key is the same everywhere. */
const publicKey = /(^|[/._-])pub(lic)?[-_.]?key(\.pem|\.key)?$|(^|\/)debug\.keystore$/i

/** A private key, a key store or a file of logins, by its name alone. */
export const isKeyFile = (path: string): boolean => keyFile.test(lastTwo(path)) && !publicKey.test(path)

/** Whether a file is secret by its name, wherever it lies. A folder with such a name, as a `.env` of Python's, is not. */
export const isSecretFile = (path: string): boolean => isDotenv(path) || isKeyFile(path)

/** What a package manager installs is public, sample keys included. */
export const dependencyFolders: ReadonlyArray<string> = list("node_modules site-packages bower_components")
