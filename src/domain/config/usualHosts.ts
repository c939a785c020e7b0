/** Where well-known secrets are sent. */

const table = (rows: Readonly<Record<string, string>>): ReadonlyMap<string, ReadonlyArray<string>> =>
  new Map(Object.entries(rows).flatMap(([names, hosts]) => names.split(" ").map((name) => [name, hosts.split(" ")])))

/** The keys that `proxy.enabled` binds. */
export const providerHosts: ReadonlyMap<string, ReadonlyArray<string>> = table({
  OPENROUTER_API_KEY: "openrouter.ai *.openrouter.ai",
  OPENAI_API_KEY: "api.openai.com",
  ANTHROPIC_API_KEY: "api.anthropic.com",
  "GEMINI_API_KEY GOOGLE_API_KEY": "generativelanguage.googleapis.com",
  XAI_API_KEY: "api.x.ai",
  MISTRAL_API_KEY: "api.mistral.ai",
  GROQ_API_KEY: "api.groq.com",
  TOGETHER_API_KEY: "api.together.xyz",
  DEEPSEEK_API_KEY: "api.deepseek.com",
  NOUS_API_KEY: "inference.nousresearch.com"
})

/** `proxy.enabled` binds these too, but allows none of their hosts: any customer can have one there. */
export const tenantHosts: ReadonlyMap<string, ReadonlyArray<string>> = table({
  AZURE_OPENAI_API_KEY: "*.openai.azure.com *.cognitiveservices.azure.com *.services.ai.azure.com"
})

/** For a name in `network.credentials` that lists no hosts. */
export const usualHosts: ReadonlyMap<string, ReadonlyArray<string>> = new Map([
  ...providerHosts,
  ...table({
    "ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN": "api.anthropic.com",
    "GITHUB_TOKEN GH_TOKEN": "api.github.com github.com uploads.github.com raw.githubusercontent.com",
    GITLAB_TOKEN: "gitlab.com",
    "NPM_TOKEN NODE_AUTH_TOKEN": "registry.npmjs.org",
    CARGO_REGISTRY_TOKEN: "crates.io",
    HF_TOKEN: "huggingface.co router.huggingface.co"
  })
])
