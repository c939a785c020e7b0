/** What the hook's chunk leaves out. It starts before each of an agent's commands, and pays for all that it holds. */
import { readFileSync } from "node:fs"
import type { BuildOptions, Plugin } from "esbuild"

const schemaError = /\bSchema\.TaggedError<\w+>\(\)\(\s*("\w+"),[\s\S]*?\}\s*\) \{$/gm

/**
 * `effect/Schema` takes longer to load than the hook takes to judge. An error class needs it only to check and encode
 * its fields, so here each extends `Data.TaggedError`, as Schema's own do. Any other use of Schema stays as it is.
 */
export const plainErrors: Plugin = {
  name: "plain-errors",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\/src\/domain\/.*\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8")
      const plain = source.replace(schemaError, "plainError($1) {")
      if (plain === source) return undefined
      return { contents: `import { TaggedError as plainError } from "effect/Data"\n${plain}`, loader: "ts" }
    })
}

/** Of all that loads on use, the hook needs the survey, and for a URL the web chunk. To load any other fails, and so blocks the call. */
const withoutLateCode: Plugin = {
  name: "without-late-code",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ kind, path }) =>
      kind === "dynamic-import" && !path.endsWith("/surveyHost.js")
        ? { path: path.endsWith("/openWebClient.js") ? "./web.js" : path, external: true }
        : undefined
    )
}

export const hookBundle: BuildOptions = {
  entryPoints: { guard: "src/cli/guard/hookMain.ts" },
  plugins: [plainErrors, withoutLateCode],
  // Effect looks at both as it loads, which makes Node load its streams and its timing code. It does without either.
  define: { "process.stdout": "undefined", performance: "undefined" }
}
