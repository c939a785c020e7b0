import type { AgentRun } from "../AgentRun.js"
import { names } from "../AgentRun.js"
import { withHook } from "../hookSettings.js"

export const geminiRun: AgentRun = {
  programs: ["gemini"],
  npmPackage: "@google/gemini-cli",
  hosts: names("generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com"),
  needlessHosts: names("play.googleapis.com registry.npmjs.org"),
  keys: [
    {
      names: names("GEMINI_API_KEY GOOGLE_API_KEY"),
      hosts: ["generativelanguage.googleapis.com"],
      baseUrl: "GOOGLE_GEMINI_BASE_URL"
    }
  ],
  passes: names("GEMINI_MODEL GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_USE_GCA"),
  folders: [
    {
      path: ({ GEMINI_CLI_HOME }) => `${GEMINI_CLI_HOME || "~"}/.gemini`,
      // It runs the ripgrep in tmp/bin.
      settings: names("GEMINI.md policies/ extensions/ skills/ commands/ agents/ hooks/ tmp/bin/"),
      copies: names("projects.json google_accounts.json state.json"),
      logins: ["oauth_creds.json"],
      history: ["tmp/"],
      hooks: { "settings.json": (text, command, seconds) => withHook("gemini", text, command, seconds) }
    }
  ],
  variables: ([folder = ""]) => ({
    GEMINI_CLI_HOME: folder.replace(/\/\.gemini$/, ""),
    // It runs no hook of its settings in an untrusted folder, and its own sandbox cannot start inside ours.
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GEMINI_SANDBOX: "false"
  })
}
