/** Git appends to a reflog through a link, with text that a command can choose. So a sandbox may leave none there. */

import * as fs from "node:fs"
import { attempt } from "../../os/attempt.js"

export interface Logs {
  readonly directories: Array<string>
  readonly links: Array<string>
}

export const walkLogs = (tops: ReadonlyArray<string>): Logs => {
  const found: Logs = { directories: [...tops], links: [] }
  for (const directory of found.directories) {
    for (const entry of attempt(() => fs.readdirSync(directory, { withFileTypes: true })) ?? []) {
      if (entry.isDirectory()) found.directories.push(`${directory}/${entry.name}`)
      if (entry.isSymbolicLink()) found.links.push(`${directory}/${entry.name}`)
    }
  }
  return found
}

/** `own` is the links that were there before the sandbox. Gives what the user should be told. */
export const removeLinks = ({ links }: Logs, own: ReadonlyArray<string>): Array<string> =>
  links
    .filter((link) => !own.includes(link) && attempt(() => fs.unlinkSync(link) ?? true))
    .map((link) => `A command in the sandbox made ${link.replace(/\p{Cc}/gu, "?")} a link. It was removed.`)
