import * as Data from "effect/Data"

export type BrowserAction =
  | { readonly kind: "navigate"; readonly url: string }
  | { readonly kind: "snapshot" | "back" | "images" | "screenshot" }
  | { readonly kind: "click"; readonly ref: string }
  | { readonly kind: "type"; readonly ref: string; readonly text: string }
  | { readonly kind: "scroll"; readonly direction: "up" | "down" }
  | { readonly kind: "press"; readonly key: string }
  | { readonly kind: "console"; readonly clear: boolean; readonly expression: string | undefined }

export type Download = { readonly name: string } & ({ readonly bytes: Uint8Array } | { readonly error: string })

/** All of its text comes from the page. */
export interface BrowserOutcome {
  readonly url: string
  readonly title: string
  /** Why the action failed. The browser stays open. */
  readonly error?: string | undefined
  readonly status?: number | undefined
  /** The accessibility tree, with a ref for each element. */
  readonly tree?: string
  /** The JSON of the images, or of an expression's value. */
  readonly json?: string
  readonly messages?: ReadonlyArray<string>
  readonly screenshot?: Uint8Array
  /** These three are what has happened since the last action. */
  readonly refused: ReadonlyArray<string>
  readonly dialogs: ReadonlyArray<string>
  readonly downloads: ReadonlyArray<Download>
}

export class BrowserFailed extends Data.TaggedError("BrowserFailed")<{
  /** The cause, then the fix. */
  readonly reason: string
}> {
  override get message(): string {
    return this.reason
  }
}

export const noBrowser: string =
  "No Chromium was found. Install one, as with `apt install chromium` or `brew install --cask google-chrome`, or set browser.executable_path."
