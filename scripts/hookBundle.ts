/** What the hook's chunk leaves out. It starts before each of an agent's commands, and pays for all that it holds. */
import type { BuildOptions, Plugin } from "esbuild"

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
  plugins: [withoutLateCode],
  // Effect looks at both as it loads, which makes Node load its streams and its timing code. It does without either.
  define: { "process.stdout": "undefined", performance: "undefined" }
}
