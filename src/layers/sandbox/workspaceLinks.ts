/** A persistent workspace is mounted writable, and nobody is asked about the commands that run in it. */

import { userInfo } from "node:os"
import { objectionTo } from "../../domain/sandbox/project/objections.js"
import { attempt } from "../os/attempt.js"
import { realPathOf, statOf } from "./project/files.js"

/** Why the workspace in `storage` cannot be used: a link there leads to a home, the root or a system folder. */
export const whyLinkRefused = (storage: string): string | undefined => {
  const homes = [attempt(() => userInfo().homedir) ?? [], process.env.HOME ?? []].flat()
  for (const path of [`${storage}/workspace`, `${storage}/home`]) {
    const real = [storage, path].some((each) => statOf(each)?.isSymbolicLink()) ? realPathOf(path) : undefined
    if (real !== undefined && objectionTo(real, { homes, hidden: [], workspace: path, isPinned: true }) !== undefined)
      return `${path} leads to ${real}, which is a home, holds one or belongs to the system. Remove the link.`
  }
  return undefined
}
