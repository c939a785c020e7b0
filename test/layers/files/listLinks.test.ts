import * as fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, it, onTestFinished, vi } from "vitest"
import { linksAmong } from "../../../src/layers/files/listLinks.js"
import { surveyHost } from "../../../src/layers/files/surveyHost.js"
import { stopDiskClock } from "../../support/diskClock.js"
import { makeWorld } from "../../support/world.js"

it.each([
  ["a file", "hermes/profiles/work/.env", false],
  ["a file, with the folder's time put back", "hermes/profiles/work/.env", true],
  ["a file in a folder", "hermes/profiles/work/mcp-tokens/a", false],
  ["a profile", "hermes/profiles/work", false],
  ["the folder of profiles", "hermes/profiles", false]
])("a survey sees that %s has become a link since the last", async (_, name, hidesTime) => {
  const world = makeWorld({ "hermes/profiles/work/.env": "", "hermes/profiles/work/mcp-tokens/a": "" })
  const [home, path, moved] = [world.path("home"), world.path(name), world.path("project/moved")]
  const places = {
    absolute: [],
    homes: [],
    inHomes: [],
    root: world.path("hermes"),
    inProfiles: [".env", "mcp-tokens/*"]
  }
  const reals = () => surveyHost({ home, accountHome: home, cwd: home }, [], places).site.links.map(({ real }) => real)
  if (hidesTime) fs.utimesSync(world.path("hermes/profiles/work"), 1, 1)
  // Only the listing of a folder that has been still for a while is kept.
  await sleep(30)
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000)
  onTestFinished(() => clock.mockRestore())
  expect(reals()).toEqual([])
  fs.renameSync(path, moved)
  fs.symlinkSync(moved, path)
  if (hidesTime) fs.utimesSync(world.path("hermes/profiles/work"), 1, 1)
  expect(reals()).toEqual([name === "hermes/profiles" ? `${moved}/work` : moved])
})

it("a new link is seen on a disk that counts whole seconds by a clock that is behind", () => {
  const { path } = makeWorld()
  stopDiskClock(path("hermes"), Date.now() - 60_000)
  const linksIn = linksAmong([".env"])
  expect(linksIn(path("hermes"))).toEqual([])
  fs.symlinkSync(path("project/secrets"), path("hermes/.env"))
  expect(linksIn(path("hermes"))).toEqual([path("hermes/.env")])
})
