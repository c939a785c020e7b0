import * as Data from "effect/Data"
import { didYouMean } from "../text/closest.js"

export interface Profile {
  readonly name: string
  readonly directory: string
}

export const defaultProfile = "default"

/** The name as it is on disk, or `undefined` when the text cannot name a profile. A name is never a path. */
export const profileName = (text: string): string | undefined => {
  const name = text.trim().toLowerCase()
  return /^[a-z0-9][a-z0-9_-]{0,63}$/.test(name) ? name : undefined
}

/** How a hint spells our command, so that it acts on this profile. `active` is the one that needs no flag. */
export const commandFor = (name: string, active: string = defaultProfile): string =>
  name === defaultProfile && active === defaultProfile ? "hermes" : `hermes -p ${name}`

/** A hint of ours, with each command in it made to act on this profile. */
export const hintFor = (name: string, text: string): string => text.replaceAll("`hermes ", `\`${commandFor(name)} `)

export const profileAt = (root: string, name: string): Profile => ({
  name,
  directory: name === defaultProfile ? root : `${root}/profiles/${name}`
})

export const filesOf = (directory: string): { readonly config: string; readonly env: string } => ({
  config: `${directory}/config.yaml`,
  env: `${directory}/.env`
})

/** `HERMES_HOME` is the root, or one of its profiles: that is how a profile's own commands see it. */
export const splitHome = (home: string): { readonly root: string; readonly profile: string | undefined } => {
  const [, root, name] = /^(.+)\/profiles\/([^/]+)$/.exec(home) ?? []
  const named = root !== undefined && name !== undefined && name !== defaultProfile && profileName(name) === name
  return named ? { root, profile: name } : { root: home, profile: undefined }
}

export class ProfileNotFound extends Data.TaggedError("ProfileNotFound")<{
  readonly profile: string
  readonly suggestion?: string | undefined
}> {
  override get message(): string {
    const name = profileName(this.profile)
    if (name === undefined)
      return `${JSON.stringify(this.profile)} cannot name a profile. \`hermes profile list\` shows them.`
    const fix = ` Create it with \`hermes profile create ${name}\`, or choose another with \`hermes profile use\`.`
    return `Profile '${name}' does not exist.${didYouMean(this.suggestion) || fix}`
  }
}

export class ProfileRefused extends Data.TaggedError("ProfileRefused")<{
  readonly profile: string
  readonly reason: "invalid name" | "exists" | "is default" | "not confirmed"
}> {
  override get message(): string {
    const messages: Record<typeof this.reason, string> = {
      "invalid name": `${JSON.stringify(this.profile)} cannot name a profile. Use up to 64 letters, digits, - and _.`,
      exists: `Profile '${this.profile}' already exists. Choose another name.`,
      "is default": "The default profile holds all the others, so it cannot be deleted.",
      "not confirmed": `Profile '${this.profile}' was not deleted. Pass --yes to delete it without a question.`
    }
    return messages[this.reason]
  }
}
