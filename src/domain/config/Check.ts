/** One line of `doctor`. */
export interface Check {
  readonly area:
    | "profile"
    | "managed"
    | "config"
    | "approvals"
    | "guard"
    | "backend"
    | "browser"
    | "packages"
    | "gateway"
    | "original"
    | "other"
  /** `info` never changes the exit status. */
  readonly status: "ok" | "info" | "warning" | "broken"
  readonly message: string
}

export const checks = (area: Check["area"], status: Check["status"], messages: ReadonlyArray<string>): Array<Check> =>
  messages.map((message) => ({ area, status, message }))
