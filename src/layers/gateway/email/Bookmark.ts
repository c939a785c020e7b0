/** How far the inbox has been read. It is written once the gateway has stored a mail, so that none is lost. */
import { createHash } from "node:crypto"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { PlatformFailed } from "../../../domain/gateway/Platform.js"
import type { Profile } from "../../../domain/host/Profile.js"
import { readJson } from "../../os/jsonFile.js"
import { makeDirectory } from "../../os/makeDirectory.js"
import { replaceFile, writing } from "../../os/replaceFile.js"
import { failed } from "./faults.js"

const Stored = Schema.Struct({ uidValidity: Schema.String, uid: Schema.Int, taken: Schema.Array(Schema.String) })

export interface Bookmark {
  readonly uidValidity: string
  /** Every mail up to this number has been dealt with. */
  readonly uid: number
  /** Digests of the mails that were handed over last, since a second copy has a number of its own. */
  readonly taken: ReadonlyArray<string>
}

export interface BookmarkFile {
  /** `undefined` where it is missing or unreadable, as on the first start. */
  readonly read: Effect.Effect<Bookmark | undefined>
  readonly write: (bookmark: Bookmark) => Effect.Effect<void, PlatformFailed>
}

export const digestOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16)

export const bookmarkFile = ({ directory }: Profile, mailbox: string): BookmarkFile => {
  const path = `${directory}/runtime/email-${digestOf(mailbox)}.json`
  return {
    read: Effect.sync(() => [readJson(path)].find(Schema.is(Stored))),
    write: (bookmark) =>
      writing(path, () => makeDirectory(dirname(path), directory)).pipe(
        Effect.zipRight(replaceFile(path, `${JSON.stringify(bookmark)}\n`)),
        Effect.mapError(({ message }) => failed(`no mail is read while its place cannot be kept. ${message}`))
      )
  }
}
