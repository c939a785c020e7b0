import { defineConfig } from "vitest/config"
import whole from "./vitest.config.js"

/** The tests that need no build and no server. */
export default defineConfig({
  test: {
    ...whole.test,
    globalSetup: [],
    include: ["test/domain/**/*.test.ts", "test/route.test.ts"],
    // The first two run the built command, and the last takes half a minute.
    exclude: ["**/sandbox/environment.test.ts", "**/shell/differential.test.ts", "**/shell/fuzz.test.ts"]
  }
})
