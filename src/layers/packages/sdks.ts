/** The only packages that are installed on demand. The version matters: the newest `modal` on npm is unrelated. */
export const sdks = {
  modal: { name: "modal", version: "0.11.2", exported: "ModalClient" },
  daytona: { name: "@daytonaio/sdk", version: "0.218.0", exported: "Daytona" },
  vercel_sandbox: { name: "@vercel/sandbox", version: "3.9.1", exported: "Sandbox" },
  kubernetes: { name: "@kubernetes/client-node", version: "1.4.0", exported: "KubeConfig" },
  browser: { name: "playwright-core", version: "1.66.1", exported: "chromium" },
  telegram: { name: "grammy", version: "1.46.0", exported: "Api" },
  discord: { name: "discord.js", version: "14.28.1", exported: "Client" },
  slack: { name: "@slack/bolt", version: "5.2.0", exported: "App" },
  imap: { name: "imapflow", version: "2.10.2", exported: "ImapFlow" },
  smtp: { name: "nodemailer", version: "10.6.7", exported: "createTransport" },
  mime: { name: "postal-mime", version: "4.2.1", exported: "addressParser" }
} as const

export type SdkName = keyof typeof sdks

/** The module that exports an SDK which was installed on demand. */
export const entryOf = (root: string, sdk: SdkName): string => `${root}/sdks/${sdk}@${sdks[sdk].version}/index.mjs`
