/** The providers that need no more than a name and a key. Names and variables are Hermes Agent's. */

export interface Vendor {
  readonly id: string
  readonly aliases?: ReadonlyArray<string>
  readonly baseUrl: string
  /** The variable that replaces the address. */
  readonly urlVariable?: string
  /** The first that is set holds the key. */
  readonly keyVariables: readonly [string, ...Array<string>]
  /** How its keys start, where that tells them from every other vendor's. */
  readonly keyPrefix?: string
  /** Where its servers are, subdomains included. None means that it runs on the user's machine and needs no key. */
  readonly domains: ReadonlyArray<string>
  /** Its variable is often set for other ends, so `auto` never picks it. */
  readonly onlyByName?: boolean
}

const moonshot: ReadonlyArray<string> = ["moonshot.ai", "moonshot.cn", "kimi.com"]
const minimax: ReadonlyArray<string> = ["minimax.io", "minimaxi.com"]

/** In the order in which `auto` looks for a key. */
export const vendors: ReadonlyArray<Vendor> = [
  {
    id: "openrouter",
    baseUrl: "https://openrouter.ai/api/v1",
    urlVariable: "OPENROUTER_BASE_URL",
    keyVariables: ["OPENROUTER_API_KEY"],
    keyPrefix: "sk-or-",
    domains: ["openrouter.ai"]
  },
  {
    id: "openai",
    aliases: ["openai-api"],
    baseUrl: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariables: ["OPENAI_API_KEY"],
    domains: ["openai.com"]
  },
  {
    id: "gemini",
    aliases: ["google", "google-gemini", "google-ai-studio"],
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    urlVariable: "GEMINI_BASE_URL",
    keyVariables: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    domains: ["generativelanguage.googleapis.com"]
  },
  {
    id: "zai",
    aliases: ["glm", "z-ai", "z.ai", "zhipu"],
    baseUrl: "https://api.z.ai/api/paas/v4",
    urlVariable: "GLM_BASE_URL",
    keyVariables: ["GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"],
    domains: ["z.ai", "bigmodel.cn"]
  },
  {
    id: "kimi-coding",
    aliases: ["kimi", "moonshot"],
    baseUrl: "https://api.moonshot.ai/v1",
    urlVariable: "KIMI_BASE_URL",
    keyVariables: ["KIMI_API_KEY", "KIMI_CODING_API_KEY"],
    domains: moonshot
  },
  {
    id: "kimi-coding-cn",
    aliases: ["kimi-cn", "moonshot-cn"],
    baseUrl: "https://api.moonshot.cn/v1",
    keyVariables: ["KIMI_CN_API_KEY"],
    domains: moonshot
  },
  {
    id: "arcee",
    baseUrl: "https://api.arcee.ai/api/v1",
    urlVariable: "ARCEE_BASE_URL",
    keyVariables: ["ARCEEAI_API_KEY"],
    domains: ["arcee.ai"]
  },
  {
    id: "gmi",
    baseUrl: "https://api.gmi-serving.com/v1",
    urlVariable: "GMI_BASE_URL",
    keyVariables: ["GMI_API_KEY"],
    domains: ["gmi-serving.com"]
  },
  {
    id: "minimax",
    baseUrl: "https://api.minimax.io/anthropic",
    urlVariable: "MINIMAX_BASE_URL",
    keyVariables: ["MINIMAX_API_KEY"],
    domains: minimax
  },
  {
    id: "anthropic",
    aliases: ["claude"],
    baseUrl: "https://api.anthropic.com",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariables: ["ANTHROPIC_API_KEY"],
    keyPrefix: "sk-ant-",
    domains: ["anthropic.com"]
  },
  {
    id: "alibaba",
    baseUrl: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    urlVariable: "DASHSCOPE_BASE_URL",
    keyVariables: ["DASHSCOPE_API_KEY"],
    domains: ["dashscope-intl.aliyuncs.com", "dashscope.aliyuncs.com"]
  },
  {
    id: "minimax-cn",
    baseUrl: "https://api.minimaxi.com/anthropic",
    urlVariable: "MINIMAX_CN_BASE_URL",
    keyVariables: ["MINIMAX_CN_API_KEY"],
    domains: minimax
  },
  {
    id: "deepseek",
    baseUrl: "https://api.deepseek.com/v1",
    urlVariable: "DEEPSEEK_BASE_URL",
    keyVariables: ["DEEPSEEK_API_KEY"],
    domains: ["deepseek.com"]
  },
  {
    id: "xai",
    aliases: ["x-ai", "x.ai", "grok"],
    baseUrl: "https://api.x.ai/v1",
    urlVariable: "XAI_BASE_URL",
    keyVariables: ["XAI_API_KEY"],
    domains: ["x.ai"]
  },
  {
    id: "nvidia",
    baseUrl: "https://integrate.api.nvidia.com/v1",
    urlVariable: "NVIDIA_BASE_URL",
    keyVariables: ["NVIDIA_API_KEY"],
    domains: ["nvidia.com"]
  },
  {
    id: "ai-gateway",
    aliases: ["vercel", "vercel-ai-gateway"],
    baseUrl: "https://ai-gateway.vercel.sh/v1",
    urlVariable: "AI_GATEWAY_BASE_URL",
    keyVariables: ["AI_GATEWAY_API_KEY"],
    domains: ["ai-gateway.vercel.sh"]
  },
  {
    id: "kilocode",
    aliases: ["kilo"],
    baseUrl: "https://api.kilo.ai/api/gateway",
    urlVariable: "KILOCODE_BASE_URL",
    keyVariables: ["KILOCODE_API_KEY"],
    domains: ["kilo.ai"]
  },
  {
    id: "xiaomi",
    aliases: ["mimo"],
    baseUrl: "https://api.xiaomimimo.com/v1",
    urlVariable: "XIAOMI_BASE_URL",
    keyVariables: ["XIAOMI_API_KEY"],
    domains: ["xiaomimimo.com"]
  },
  {
    id: "ollama-cloud",
    baseUrl: "https://ollama.com/v1",
    urlVariable: "OLLAMA_BASE_URL",
    keyVariables: ["OLLAMA_API_KEY"],
    domains: ["ollama.com"]
  },
  {
    id: "huggingface",
    aliases: ["hf"],
    baseUrl: "https://router.huggingface.co/v1",
    urlVariable: "HF_BASE_URL",
    keyVariables: ["HF_TOKEN"],
    domains: ["huggingface.co"],
    onlyByName: true
  },
  {
    id: "lmstudio",
    aliases: ["lm-studio"],
    baseUrl: "http://127.0.0.1:1234/v1",
    urlVariable: "LM_BASE_URL",
    keyVariables: ["LM_API_KEY"],
    domains: [],
    onlyByName: true
  }
]

/** Servers that people run themselves. Each shows a bare address, and has its API at `/v1`. */
export const localServerNames: ReadonlyArray<string> = ["ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp"]

/** Names for a server at `base_url`. */
export const customNames: ReadonlyArray<string> = ["custom", ...localServerNames]

/** Hermes Agent's providers that sign in through a browser or a cloud's own credentials. */
export const signInNames: ReadonlyArray<string> = [
  "nous",
  "openai-codex",
  "xai-oauth",
  "qwen-oauth",
  "minimax-oauth",
  "copilot",
  "github-copilot",
  "copilot-acp",
  "bedrock",
  "vertex"
]

export const vendorNamed = (name: string): Vendor | undefined =>
  vendors.find(({ id, aliases }) => id === name || aliases?.includes(name))

export const serves = ({ domains }: Vendor, { hostname }: URL): boolean =>
  domains.some((domain) => `.${hostname.replace(/\.$/, "")}`.endsWith(`.${domain}`))

export const vendorAt = (address: URL): Vendor | undefined =>
  vendors.find(({ baseUrl }) => baseUrl.startsWith(`${address.origin}/`) && address.protocol === "https:") ??
  vendors.find((vendor) => serves(vendor, address))
