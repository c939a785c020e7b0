import { agentRuns } from "../guard/runs.js"

const packages = (): Array<string> => Object.values(agentRuns).flatMap(({ npmPackage }) => npmPackage ?? [])

/** The recipe of the image that `hermes run` uses by default. It needs no build context. */
export const dockerfile =
  (): string => `# Build it with: hermes run --dockerfile | docker build -t localhost/hermes-agents -
FROM docker.io/library/node:22-bookworm-slim
RUN apt-get update \\
 && apt-get install -y --no-install-recommends ca-certificates curl git less procps python3 ripgrep \\
 && rm -rf /var/lib/apt/lists/*
RUN npm install --global ${packages().join(" \\\n  ")} \\
 && npm cache clean --force
# Add your project's tools here.`
