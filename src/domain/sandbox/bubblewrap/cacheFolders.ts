/** The folders of a home that build tools must write. A bubblewrap sandbox has its own of each, for each project. */

export interface CacheFolder {
  readonly path: string
  /** One that is missing on the host is made only if this program is on PATH. Absent means always. */
  readonly program?: string
}

export const cacheFolders: ReadonlyArray<CacheFolder> = [
  // pip, uv, Poetry, Go's builds, Yarn 1, Deno, Composer, Corepack, ccache and most newer tools
  { path: ".cache" },
  { path: ".npm" },
  { path: ".local/share/pnpm/store", program: "pnpm" },
  { path: ".yarn/berry", program: "yarn" },
  { path: ".bun/install/cache", program: "bun" },
  { path: ".cargo/registry", program: "cargo" },
  { path: ".cargo/git", program: "cargo" },
  { path: "go/pkg", program: "go" },
  { path: ".gradle", program: "java" },
  { path: ".m2/repository", program: "java" },
  { path: ".m2/wrapper", program: "java" },
  { path: ".ivy2", program: "sbt" },
  { path: ".nuget/packages", program: "dotnet" },
  { path: ".bundle/cache", program: "bundle" }
]

/** What the user installed in `~/.cache`, and a sandbox could not do without. The host's stays readable. */
export const installedInCache: ReadonlyArray<string> = [
  "ms-playwright",
  "puppeteer",
  "Cypress",
  "pypoetry/virtualenvs",
  "huggingface/hub"
]
