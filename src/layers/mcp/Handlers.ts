/** What an MCP server serves. It is all promises, so the server's chunk of the bundle needs no `effect` of its own. */

export interface ToolListing {
  readonly name: string
  readonly title: string
  readonly description: string
  readonly effect: "reads" | "fetches" | "submits" | "writes" | "runs"
  readonly inputSchema: Readonly<Record<string, unknown>>
}

export interface Question {
  readonly message: string
  readonly choices: ReadonlyArray<string>
}

export interface Call {
  readonly name: string
  readonly input: unknown
  /** Aborted when the client cancels the call, or goes away. */
  readonly signal: AbortSignal
  /** Gives one of the choices, or none for a refusal. Absent when the client cannot ask its user. */
  readonly ask: ((question: Question, signal: AbortSignal) => Promise<string | undefined>) | undefined
}

/** One connection, which is one session. */
export interface Connection {
  readonly instructions: string | undefined
  readonly listed: () => Promise<ReadonlyArray<ToolListing>>
  readonly call: (call: Call) => Promise<Readonly<Record<string, unknown>>>
  /** The content of a file that `send_file` named, where the client may have it. */
  readonly sent: (path: string, maxBytes: number) => Promise<Uint8Array | undefined>
  readonly close: () => Promise<void>
}

export interface Handlers {
  readonly version: string
  /** Every tool, also those that the toolsets leave out. */
  readonly names: ReadonlyArray<string>
  readonly connect: () => Promise<Connection>
}

export interface Running {
  /** Resolves when there is nobody left to serve. */
  readonly done: Promise<void>
  readonly stop: () => Promise<void>
}
