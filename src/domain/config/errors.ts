import * as Schema from "effect/Schema"
import { didYouMean } from "../text/closest.js"
import { settingsByKey } from "./settings.js"

export class SettingNotSet extends Schema.TaggedError<SettingNotSet>()("SettingNotSet", {
  key: Schema.String,
  declared: Schema.Boolean,
  suggestion: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const meaning = / Unset means .*/.exec(settingsByKey.get(this.key)?.help ?? "")?.[0] ?? ""
    if (this.declared) return `'${this.key}' is not set.${meaning} Set it with: hermes config set ${this.key} VALUE`
    return `'${this.key}' is not a setting, and no file sets it.${didYouMean(this.suggestion) || " `hermes config --all` lists the keys."}`
  }
}

/** An edit that was not made. The file is as it was. */
export class EditRefused extends Schema.TaggedError<EditRefused>()("EditRefused", { reason: Schema.String }) {
  override get message(): string {
    return `${this.reason} Nothing was changed.`
  }
}

/** The operating system refused to create, replace or remove a file. */
export class WriteFailed extends Schema.TaggedError<WriteFailed>()("WriteFailed", {
  path: Schema.String,
  reason: Schema.String
}) {
  override get message(): string {
    return `Cannot write ${this.path}: ${this.reason}. Fix that and retry.`
  }
}

export class EditorFailed extends Schema.TaggedError<EditorFailed>()("EditorFailed", {
  editor: Schema.String,
  reason: Schema.String
}) {
  override get message(): string {
    return `The editor (${this.editor}) ${this.reason}. Set VISUAL or EDITOR to the one you use.`
  }
}
