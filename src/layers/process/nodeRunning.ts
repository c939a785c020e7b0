/** Our own code has a chunk in the bundled command line, and a module in the library. */
export interface OwnCode {
  readonly chunk: string
  /** Its URL. Absent in the bundle. */
  readonly module: string | undefined
}

/** Node's arguments for a process that calls one of our functions. One more argument may follow, for that function. */
export const nodeRunning = (entry: string, { chunk, module }: OwnCode): Array<string> =>
  module === undefined
    ? ["-e", `require(process.argv[1]).load("./${chunk}.js").${entry}(process.argv[2])`, `${__dirname}/hermes.cjs`]
    : ["-e", `import(process.argv[1]).then((m) => m.${entry}(process.argv[2]))`, module]
