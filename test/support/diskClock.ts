import fs from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { onTestFinished, vi } from "vitest"

/**
 * For the rest of the test, `path` is on a disk that counts whole seconds, and all of its changes fall in one: that of
 * `millis`. By default that second is never over.
 */
export const stopDiskClock = (path, millis = Date.now() + 3_600_000) => {
  const [{ statSync }, second] = [fs, millis - (millis % 1000)]
  const spy = vi.spyOn(fs, "statSync").mockImplementation((asked, options) => {
    const stats = statSync(asked, options)
    return asked === path && stats ? Object.assign(stats, { ctimeMs: second, mtimeMs: second }) : stats
  })
  syncBuiltinESMExports()
  onTestFinished(() => {
    spy.mockRestore()
    syncBuiltinESMExports()
  })
}
