import * as Either from "effect/Either"
import type { SecretManager } from "./SecretManager.js"
import { noQuery, ownValue, vendorEnvironment } from "./SecretManager.js"

export const onePassword: SecretManager = {
  isMapped: true,
  envFile: ".op.env",
  queries: (resolution, fromFile) => {
    const { settings, variables } = resolution
    const references = Object.entries(settings["secrets.onepassword.env"])
    if (references.length === 0)
      return noQuery("it is enabled, and has no reference. Set secrets.onepassword.env.NAME to op://vault/item/field.")
    const tokenName = settings["secrets.onepassword.service_account_token_env"]
    const token = ownValue(resolution, tokenName) ?? fromFile.get(tokenName)
    const environment = { ...vendorEnvironment(resolution, "OP_"), ...(token && { OP_SERVICE_ACCOUNT_TOKEN: token }) }
    const account = settings["secrets.onepassword.account"]
    const program = settings["secrets.onepassword.binary_path"]?.replace(
      /^~(?=\/)/,
      () => ownValue(resolution, "HOME") ?? "~"
    )
    /** Reading it could only cost the user an unlock prompt. */
    const wouldLose = (name: string): boolean => {
      const source = ownValue(resolution, name) === undefined ? undefined : variables.get(name)?.source
      const yields =
        !settings["secrets.onepassword.override_existing"] || settings["secrets.preserve_existing"].includes(name)
      return source === "managed" || (source !== undefined && yields)
    }
    return references
      .filter(([name]) => !wouldLose(name))
      .map(([name, reference]) =>
        reference.trim().startsWith("op://")
          ? Either.right({
              label: `\`op read\` for ${name}`,
              argv: [
                program ?? "op",
                "read",
                "--no-newline",
                ...(account ? [`--account=${account}`] : []),
                "--",
                reference.trim()
              ],
              environment,
              timeoutSeconds: 30,
              fix: `Check the reference, and that op is installed and signed in or ${tokenName} is set.`,
              showsErrors: true,
              read: (output) =>
                output.trim() === "" ? Either.left("gave an empty value") : Either.right([[name, output] as const])
            })
          : Either.left(`secrets.onepassword.env.${name} is no reference. Write it like op://vault/item/field.`)
      )
  }
}
