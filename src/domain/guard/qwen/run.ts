import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"
import { vendorKeys } from "../vendorKeys.js"
import { qwenHome } from "./qwen.js"

export const qwenRun: AgentRun = {
  programs: ["qwen"],
  npmPackage: "@qwen-code/qwen-code",
  hosts: names("chat.qwen.ai portal.qwen.ai"),
  keys: [
    { names: ["DASHSCOPE_API_KEY"], hosts: names("dashscope.aliyuncs.com dashscope-intl.aliyuncs.com") },
    {
      names: ["BAILIAN_CODING_PLAN_API_KEY"],
      hosts: names("coding.dashscope.aliyuncs.com coding-intl.dashscope.aliyuncs.com")
    },
    ...vendorKeys
  ],
  passes: names("OPENAI_MODEL QWEN_MODEL ANTHROPIC_MODEL GEMINI_MODEL"),
  folders: [
    {
      path: qwenHome,
      settings: names("QWEN.md output-language.md rules/ skills/ commands/ agents/ hooks/"),
      copies: names("installation_id trustedFolders.json"),
      logins: ["oauth_creds.json"],
      history: ["projects/"],
      hooks: { "settings.json": (text, command, seconds) => withHook("qwen", text, command, seconds) }
    }
  ],
  // Its own sandbox cannot start inside ours, and its telemetry host would be a question.
  variables: ([folder = ""]) => ({ QWEN_HOME: folder, QWEN_SANDBOX: "false", QWEN_USAGE_STATISTICS_ENABLED: "false" })
}
