export interface BotStatus {
  readonly profile: string
  readonly platform: string
  /** `failed` lasts until a setting changes or the gateway gets SIGHUP. */
  readonly state: "connecting" | "connected" | "retrying" | "failed"
  /** The bot's name or address, or the fault. It is redacted. */
  readonly detail: string
}

/** What a running gateway tells `hermes gateway status`. */
export interface GatewayStatus {
  readonly state: "running" | "draining"
  readonly profiles: ReadonlyArray<string>
  readonly bots: ReadonlyArray<BotStatus>
  readonly activeTurns: number
}

/** The gateway that holds a profile's home. It may be Hermes Agent's. */
export interface Holder {
  /** Absent where it cannot be told from here, as for one in another container. Then it must not be signalled. */
  readonly pid: number | undefined
  /** The profile that it was started for. */
  readonly launchProfile: string
  readonly isSupervised: boolean
  /** Absent for Hermes Agent's. */
  readonly status: GatewayStatus | undefined
}
