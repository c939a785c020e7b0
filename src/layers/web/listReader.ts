import type { SharedList } from "../../domain/web/WebPolicy.js"
import { toSharedList } from "../../domain/web/WebPolicy.js"
import { readFile } from "../os/readFile.js"

/** A file is read for every request, and parsed again only when its bytes differ. */
export const listReader = (): ((path: string) => SharedList) => {
  const known = new Map<string, { readonly bytes: Uint8Array; readonly list: SharedList }>()
  return (path) => {
    const read = readFile(path)
    if (read.state !== "read") return toSharedList(path, read)
    const last = known.get(path)
    const list = last && Buffer.compare(last.bytes, read.bytes) === 0 ? last.list : toSharedList(path, read)
    known.set(path, { bytes: read.bytes, list })
    return list
  }
}
