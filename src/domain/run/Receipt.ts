/** What a run has done. */
import type { Decided } from "../audit/AuditEntry.js"
import type { PathChange } from "../checkpoints/describeUndo.js"

export interface RefusedCommand {
  readonly command: string
  readonly rule: string | null
  readonly decided_by: Decided["decided_by"]
}

/** Its fields are those of `--json`. */
export interface Receipt {
  readonly exit_code: number
  readonly backend: string
  readonly agent: string | null
  readonly session: string
  readonly checkpoint: string | null
  /** The command that takes the run back. */
  readonly undo: string | null
  /** `null` without a checkpoint. */
  readonly changes: ReadonlyArray<PathChange> | null
  readonly hosts: { readonly reached: ReadonlyArray<string>; readonly refused: ReadonlyArray<string> }
  readonly refused_commands: ReadonlyArray<RefusedCommand>
}

/** Of each kind. The audit log has the rest. */
const mostKept = 1000

/** Sums up a run's audit entries. */
export class Tally {
  private readonly reached = new Set<string>()
  private readonly refused = new Set<string>()
  private readonly commands = new Map<string, RefusedCommand>()

  add({ command, allowed, rule, decided_by }: Decided): void {
    if (rule?.startsWith("network.")) {
      const hosts = allowed ? this.reached : this.refused
      // A yes is followed by the entry of the connection, which may still be refused.
      if (hosts.size < mostKept && !(allowed && decided_by === "human")) hosts.add(command.replace(/^\w+ /, ""))
    } else if (!allowed && this.commands.size < mostKept) this.commands.set(command, { command, rule, decided_by })
  }

  summary(redact: (text: string) => string): Pick<Receipt, "hosts" | "refused_commands"> {
    return {
      hosts: { reached: [...this.reached].map(redact), refused: [...this.refused].map(redact) },
      refused_commands: [...this.commands.values()].map((each) => ({ ...each, command: redact(each.command) }))
    }
  }
}
