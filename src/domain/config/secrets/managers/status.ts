import type { Resolution } from "../../resolve.js"
import type { ManagerReport } from "../fetched.js"
import { managerSources } from "./kinds.js"

export interface ManagerStatus {
  /** As `secrets.sources` names it. */
  readonly name: string
  readonly state: "ok" | "failed" | "off"
  /** The variables whose value in force is this manager's. */
  readonly supplies: ReadonlyArray<string>
  readonly skipped: ManagerReport["skipped"]
  readonly failures: ReadonlyArray<string>
}

const nameOf = (source: string): string => source.replace("secrets.", "")

const winners: Readonly<Record<string, string>> = {
  env: "the profile's .env wins",
  shell: "the shell's value wins",
  managed: "your administrator pins it"
}

/** The enabled managers in the order in which they count, and then the others. */
export const managerStatuses = ({ managers, variables, redact }: Resolution): Array<ManagerStatus> => [
  ...managers.map(({ source, strong, weak, skipped, failures }): ManagerStatus => {
    const names = [...strong.keys(), ...weak.keys()].sort()
    const winnerOf = (name: string): string => variables.get(name)?.source ?? ""
    const lost = names
      .filter((name) => winnerOf(name) !== source)
      .map((name) => ({ name, reason: winners[winnerOf(name)] ?? "a pin closes it" }))
    return {
      name: nameOf(source),
      state: failures.length > 0 ? "failed" : "ok",
      supplies: names.filter((name) => winnerOf(name) === source),
      skipped: [...lost, ...skipped],
      failures: failures.map(redact)
    }
  }),
  ...managerSources
    .filter((source) => !managers.some((each) => each.source === source))
    .map((source): ManagerStatus => ({ name: nameOf(source), state: "off", supplies: [], skipped: [], failures: [] }))
]
