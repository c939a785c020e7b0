import { readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs"
import { hostname } from "node:os"
import { nameFiles } from "../../../domain/network/proxyVariables.js"
import type { Mount } from "../../../domain/sandbox/bubblewrap/mounts.js"
import { attempt } from "../../os/attempt.js"

/** Covers the host's name files with those of a proxied sandbox. `folder` is out of the sandbox's reach. */
export const nameMounts = (folder: string): Array<Mount> =>
  Object.entries(nameFiles(hostname())).flatMap(([name, text]): Array<Mount> => {
    const [source, path] = [`${folder}/${name}`, attempt(() => realpathSync.native(`/etc/${name}`))]
    if (attempt(() => readFileSync(source, "utf8")) !== text) {
      writeFileSync(`${source}.${process.pid}`, text)
      renameSync(`${source}.${process.pid}`, source)
    }
    return path === undefined ? [] : [{ kind: "readable", path, source }]
  })
