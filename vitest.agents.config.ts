import { defineConfig } from "vitest/config"
import whole from "./vitest.config.js"

/** The real agents. `npm run test:agents` installs them, and runs this with no network. */
export default defineConfig({
  test: { ...whole.test, include: ["test/agents/*.agents.ts"], testTimeout: 180_000, minWorkers: 1, maxWorkers: 1 }
})
