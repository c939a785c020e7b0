/** An agent's login, of which the sandbox has a copy. A renewal on either side voids the old one, so both follow it. */

import * as fs from "node:fs"
import { dirname } from "node:path"
import { isFields } from "../../domain/guard/agentTools.js"
import { withRenewedTokens } from "../../domain/run/renewedTokens.js"
import { attempt } from "../os/attempt.js"
import { readPlainText, realPathOf, statOf } from "../sandbox/project/files.js"
import { putFile, putInside } from "./privateFiles.js"

const largestBytes: number = 1024 * 1024

export interface FollowedLogin {
  sync(): void
  close(): void
}

const readCopy = (path: string): string | undefined =>
  (statOf(path)?.size ?? 0) > largestBytes ? "" : readPlainText(path)

/** For a file of which only renewed tokens may reach the host. */
export const followTokens = (onHost: string, copy: string): FollowedLogin => {
  const sync = (): void =>
    void attempt(() => {
      const text = withRenewedTokens(fs.readFileSync(onHost, "utf8"), readCopy(copy) ?? "")
      if (text !== undefined) putFile(realPathOf(onHost) ?? onHost, text)
    })
  return { sync, close: sync }
}

export class Login implements FollowedLogin {
  /** What both sides last had. */
  private agreed: string | undefined

  /** The copy is `name` in `folder`. */
  constructor(
    private readonly onHost: string,
    private readonly folder: string,
    private readonly name: string
  ) {
    this.agreed = this.readHost()
    if (this.agreed === undefined) this.removeCopy()
    else putInside(folder, name, this.agreed)
  }

  /** If both have changed, the host's counts. The sandbox cannot delete the host's, or make it anything but JSON. */
  sync(): void {
    attempt(() => {
      const [host, copy] = [this.readHost(), readCopy(`${this.folder}/${this.name}`)]
      if (host !== this.agreed || copy === undefined) {
        if (host !== undefined) putInside(this.folder, this.name, host)
        else if (this.agreed !== undefined) this.removeCopy()
        this.agreed = host
      } else if (copy !== host && isFields(JSON.parse(copy))) {
        fs.mkdirSync(dirname(this.onHost), { recursive: true, mode: 0o700 })
        putFile(realPathOf(this.onHost) ?? this.onHost, copy)
        this.agreed = copy
      }
    })
  }

  close(): void {
    this.sync()
    this.removeCopy()
  }

  private removeCopy(): void {
    const path = `${this.folder}/${this.name}`
    if (realPathOf(dirname(path)) === dirname(path)) attempt(() => fs.unlinkSync(path))
  }

  private readHost(): string | undefined {
    return attempt(() => fs.readFileSync(this.onHost, "utf8"))
  }
}
