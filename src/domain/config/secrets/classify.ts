/** Which variables are secrets, judged by name and by the shape of the value. */

export type Secrecy =
  /** A model provider's, chat platform's or sandbox vendor's credential. No child gets it, even with a grant. */
  | "infrastructure"
  /** Some service's API key. A child needs a grant, wherever the key came from. */
  | "key"
  /** Any other secret. A child needs a grant, unless the user exported it in the shell that started us. */
  | "secret"
  | "plain"

const vendors: ReadonlyArray<string> = `
  OPENAI OPENROUTER ANTHROPIC AZURE_OPENAI AZURE_FOUNDRY GOOGLE GEMINI NOUS QWEN DASHSCOPE DEEPSEEK MISTRAL GROQ
  TOGETHER PERPLEXITY COHERE FIREWORKS XAI HELICONE GLM ZAI Z_AI KIMI KIMI_CN MOONSHOT MINIMAX MINIMAX_CN NVIDIA
  OLLAMA CEREBRAS AI_GATEWAY KILOCODE OPENCODE_ZEN OPENCODE_GO XIAOMI PARALLEL FIRECRAWL TAVILY EXA BRAVE_SEARCH BROWSERBASE
  BROWSER_USE ELEVENLABS HONCHO DAYTONA ARCEEAI GMI KIMI_CODING LM`
  .trim()
  .split(/\s+/)

const infrastructureNames: ReadonlySet<string> = new Set([
  ...vendors.map((vendor) => `${vendor}_API_KEY`),
  ...`
  ANTHROPIC_TOKEN ANTHROPIC_AUTH_TOKEN AWS_BEARER_TOKEN_BEDROCK COPILOT_GITHUB_TOKEN VOICE_TOOLS_OPENAI_KEY FAL_KEY
  API_SERVER_KEY WEBHOOK_SECRET SUDO_PASSWORD SLACK_APP_TOKEN SLACK_SIGNING_SECRET EMAIL_PASSWORD HASS_TOKEN
  MATRIX_ACCESS_TOKEN MATRIX_PASSWORD MATTERMOST_TOKEN TWILIO_AUTH_TOKEN MODAL_TOKEN_ID MODAL_TOKEN_SECRET VERCEL_TOKEN
  VERCEL_OIDC_TOKEN DAYTONA_JWT_TOKEN SSH_KEY_PASSPHRASE`
    .trim()
    .split(/\s+/)
])

const ownedPrefix =
  /^(HERMES|GATEWAY|AUXILIARY|TELEGRAM|DISCORD|WHATSAPP|SIGNAL|BUZZ|FEISHU|DINGTALK|WECOM|WEIXIN|QQ|BLUEBUBBLES|MSGRAPH)_/

const secretWord =
  /(^|_)(KEYS?|PASS|PWD|PAT|AUTH|AUTHORIZATION|COOKIE|DSN)(_|$)|(APIKEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(_|$)/

/** Names that tell where a secret is, or how it is used, and hold none. */
const aboutASecret = /_(FILE|PATH|DIR|LOG|SOCK|ENV|NAME|MODE|TYPE|METHOD|ENABLED|LIMIT|URL)$|^PWD$|^TERMINAL_/

export const isSecretName = (name: string): boolean => {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toUpperCase()
    .replaceAll("-", "_")
  return secretWord.test(words) && !aboutASecret.test(words)
}

/** Well-known token formats, and addresses that are their own token. */
export const tokenShape: RegExp =
  /\b(?:sk-[\w-]{16,}|gh[pousr]_\w{16,}|github_pat_\w{16,}|xox[abprs]-[\w-]{10,}|xapp-[\w-]{10,}|AKIA[0-9A-Z]{16}|AIza[\w-]{30,}|\d{6,12}:[\w-]{30,}|(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/[\w/-]+)/

/** The password in `scheme://user:password@host`. */
export const urlPassword: RegExp = /(?<=:\/\/[^\s:/@]{0,256}:)[^\s/@]+(?=@)/

const isSecretValue = (value: string): boolean =>
  tokenShape.test(value) || (value.includes("://") && urlPassword.test(value)) || value.includes("PRIVATE KEY-----")

export const classify = (name: string, value: string): Secrecy => {
  const upper = name.toUpperCase()
  const named = isSecretName(name)
  if (infrastructureNames.has(upper) || /(^|_)BOT_TOKEN$/.test(upper) || (named && ownedPrefix.test(upper))) {
    return "infrastructure"
  }
  if (/_API_?KEY$|^(GITHUB|GH|HF)_TOKEN$/.test(upper)) return "key"
  return named || /^OTEL_EXPORTER_OTLP_\w*HEADERS$/.test(upper) || isSecretValue(value) ? "secret" : "plain"
}
