import type { Resolution } from "../config/resolve.js"
import { isUnfilled } from "../gateway/http.js"

export interface ApiSettings {
  readonly host: string
  readonly port: number
  readonly key: string | undefined
  readonly modelName: string | undefined
  readonly mostTurns: number
  readonly requestsPerMinute: number
}

const orUnlimited = (limit: number): number => (limit === 0 ? Number.MAX_SAFE_INTEGER : Math.ceil(limit))

export const apiSettings = ({ settings }: Resolution): ApiSettings => ({
  host: settings["api_server.host"],
  port: settings["api_server.port"],
  key: settings["api_server.key"],
  modelName: settings["api_server.model_name"],
  mostTurns: orUnlimited(settings["api_server.max_concurrent_runs"]),
  requestsPerMinute: orUnlimited(settings["api_server.rate_limit"])
})

/** A `weak` key counts only on loopback. Hermes Agent's manual prints some, and its users have copied them. */
export const strengthOf = (key: string | undefined): "none" | "weak" | "good" =>
  key === undefined || !/^[ -~]{8,}$/.test(key) || isUnfilled(key)
    ? "none"
    : key.length < 16 || /^(change-?me|your-)/i.test(key)
      ? "weak"
      : "good"

export const makeAKey =
  'It should be 16 or more random ASCII characters. Make one with `hermes config set API_SERVER_KEY "$(openssl rand -hex 24)"`.'
