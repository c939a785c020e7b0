/**
 * The store's folder: `objects/` has the bytes, and `records/` a small file for each checkpoint. A record is written after
 * its objects and removed before them, so whatever is listed is whole. Writers hold the store's lock.
 */
import * as fs from "node:fs"
import { gunzipSync, gzipSync } from "node:zlib"
import type { Checkpoint, Contents } from "../../domain/checkpoints/Checkpoint.js"
import { attempt } from "../os/attempt.js"
import { newDraft } from "../os/drafts.js"
import { namesIn, Refusal } from "./disk.js"
import { Objects, writeDraft } from "./objects.js"

const version = 1

export class Store {
  readonly objects: Objects

  constructor(
    readonly directory: string,
    /** For the user's own git settings. */
    readonly home: string
  ) {
    this.objects = new Objects(`${directory}/objects`)
  }

  prepare(): void {
    for (const name of ["objects", "records", "projects"])
      fs.mkdirSync(`${this.directory}/${name}`, { recursive: true, mode: 0o700 })
  }

  readJson<A>(name: string): A | undefined {
    return attempt((): A => JSON.parse(fs.readFileSync(`${this.directory}/${name}`, "utf8")))
  }

  writeJson(name: string, value: unknown): void {
    const path = `${this.directory}/${name}`
    const draft = newDraft(path)
    writeDraft(draft, (descriptor) => fs.writeFileSync(descriptor, JSON.stringify(value)))
    fs.renameSync(draft, path)
  }

  remove(name: string): void {
    fs.rmSync(`${this.directory}/${name}`, { recursive: true, force: true })
  }

  /** The newest first. */
  list(): Array<Checkpoint> {
    return namesIn(`${this.directory}/records`)
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => {
        const record = this.readJson<Checkpoint & { readonly version: number }>(`records/${name}`)
        if ((record?.version ?? 0) > version)
          throw new Refusal(`${this.directory} was written by a newer hermes. Update this one.`)
        return typeof record?.time === "string" && name === `${record.id}.json` ? [record] : []
      })
      .sort((left, right) => right.time.localeCompare(left.time))
  }

  write(checkpoint: Checkpoint): void {
    this.writeJson(`records/${checkpoint.id}.json`, { version, ...checkpoint })
  }

  addContents(contents: Contents): string {
    return this.objects.addBytes(gzipSync(JSON.stringify(contents), { level: 1 }))
  }

  contentsOf({ contents }: Pick<Checkpoint, "contents">): Contents {
    return JSON.parse(gunzipSync(this.objects.read(contents)).toString())
  }

  /** The objects' size, as last counted and added to since. */
  get usage(): { readonly bytes: number; readonly pruned: number } {
    return this.readJson("usage.json") ?? { bytes: 0, pruned: 0 }
  }

  set usage(usage: { readonly bytes: number; readonly pruned: number }) {
    this.writeJson("usage.json", usage)
  }
}
