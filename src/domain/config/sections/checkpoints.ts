import * as kinds from "../kinds.js"
import { setting } from "./Setting.js"

export const checkpointsSettings = {
  "checkpoints.enabled": setting(kinds.flag, {
    default: true,
    help: "Save files before a command destroys them, and ask only if earlier work is at stake. With false, every finding asks."
  }),
  "checkpoints.max_total_size_mb": setting(kinds.amount, {
    default: 500,
    lenient: true,
    help: "The size of the store. A command whose files do not fit asks. 0 means no limit."
  }),
  "checkpoints.max_file_size_mb": setting(kinds.amount, {
    default: 10,
    lenient: true,
    help: "A larger file is not saved, so a command that destroys it asks. 0 means no limit."
  }),
  "checkpoints.max_snapshots": setting(kinds.amount, {
    default: 20,
    lenient: true,
    help: "How many checkpoints of a project pruning keeps. It also keeps all under a day old. 0 means no limit."
  }),
  "checkpoints.retention_days": setting(kinds.amount, {
    default: 7,
    lenient: true,
    help: "Pruning removes checkpoints that are older. 0 means no limit."
  }),
  "checkpoints.auto_prune": setting(kinds.flag, {
    default: true,
    lenient: true,
    help: "Prune by age and number while saving. With false, old checkpoints go only to make room."
  }),
  "checkpoints.min_interval_hours": setting(kinds.amount, {
    default: 24,
    lenient: true,
    help: "The time between two automatic prunings."
  })
}
