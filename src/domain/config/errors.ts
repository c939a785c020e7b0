import * as Data from "effect/Data"
import { didYouMean } from "../text/closest.js"
import { settingsByKey } from "./settings.js"

export class SettingNotSet extends Data.TaggedError("SettingNotSet")<{
  readonly key: string
  readonly declared: boolean
  readonly suggestion?: string | undefined
}> {
  override get message(): string {
    const meaning = / Unset means .*/.exec(settingsByKey.get(this.key)?.help ?? "")?.[0] ?? ""
    if (this.declared) return `'${this.key}' is not set.${meaning} Set it with: hermes config set ${this.key} VALUE`
    return `'${this.key}' is not a setting, and no file sets it.${didYouMean(this.suggestion) || " `hermes config --all` lists the keys."}`
  }
}

/** An edit that was not made. The file is as it was. */
export class EditRefused extends Data.TaggedError("EditRefused")<{
  /** `invalid` is about the request, `unreadable` about the file, and `conflict` about the two together. */
  readonly fault: "invalid" | "not found" | "conflict" | "unreadable"
  readonly reason: string
}> {
  override get message(): string {
    return `${this.reason} Nothing was changed.`
  }
}

/** The operating system refused to create, replace or remove a file. */
export class WriteFailed extends Data.TaggedError("WriteFailed")<{
  readonly path: string
  readonly reason: string
}> {
  override get message(): string {
    return `Cannot write ${this.path}: ${this.reason}. Fix that and retry.`
  }
}

export class EditorFailed extends Data.TaggedError("EditorFailed")<{
  readonly editor: string
  readonly reason: string
}> {
  override get message(): string {
    return `The editor (${this.editor}) ${this.reason}. Set VISUAL or EDITOR to the one you use.`
  }
}
