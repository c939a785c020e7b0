/** `terminal.home_mode`: which HOME a command on the local backend gets. */
import { variableText } from "../../config/secrets/variables.js"
import { splitHome } from "../../host/Profile.js"
import type { PolicyInput } from "../../terminal/PolicyInput.js"
import { resolvePath } from "../../text/paths.js"

/** The profile's `home/` folder, if commands get that. */
export const profileHome = ({ resolution, profile, hasContainerHome }: PolicyInput): string | undefined => {
  const mode = resolution.settings["terminal.home_mode"]
  const isChosen = mode === "profile" || (mode === "auto" && hasContainerHome === true)
  return isChosen ? `${profile.directory}/home` : undefined
}

/** A `hermes` that a command started may have been given a profile's folder as its HOME, and undoes that. */
export const homeVariables = (input: PolicyInput): Readonly<Record<string, string>> => {
  const { resolution, host } = input
  const isOfAProfile = (path: string): boolean => {
    const parent = /^(.+)\/home$/.exec(resolvePath(path, { cwd: "/", home: "/" }))?.[1]
    return parent !== undefined && splitHome(parent).root === host.root
  }
  const given = variableText(resolution.variables, "HOME")
  const real =
    [variableText(resolution.variables, "HERMES_REAL_HOME"), given].find((path) => path && !isOfAProfile(path)) ??
    host.accountHome
  const wantsReal = resolution.settings["terminal.home_mode"] === "real" || isOfAProfile(given ?? "")
  const home = profileHome(input) ?? (wantsReal ? real : undefined)
  return { HERMES_REAL_HOME: real, ...(home === undefined ? {} : { HOME: home }) }
}
