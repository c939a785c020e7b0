/** The public API. Everything else is internal, and may change. */

export type { Answer, ApprovalRequest, Surface } from "./domain/approvals/Approval.js"
export type { Concern } from "./domain/approvals/decide.js"
export type { AuditEntry } from "./domain/audit/AuditEntry.js"
export { CheckpointFailed } from "./domain/checkpoints/Checkpoint.js"
export { FileFailed, FileRefused } from "./domain/files/errors.js"
export { ProfileNotFound } from "./domain/host/Profile.js"
export type { Analysis, Decision, Policy } from "./domain/policy/standalone.js"
export { analyse, decide, policyOf } from "./domain/policy/standalone.js"
export { BackendFailed } from "./domain/sandbox/BackendFailed.js"
export type { CommandOutcome } from "./domain/terminal/Command.js"
export { CommandRefused, DirectoryGone, InputFailed, OutcomeUnknown, SessionEnded } from "./domain/terminal/errors.js"
export { PolicyUnavailable } from "./domain/terminal/PolicyUnavailable.js"
export type { LaunchOptions } from "./layers/LaunchProcess.js"
export type { Hermes } from "./layers/Node.js"
export { layer } from "./layers/Node.js"
export type {
  PluginBackend,
  PluginHost,
  PluginProcess,
  PluginSandbox,
  SandboxRequest
} from "./layers/sandbox/plugin/contract.js"
export { toolkit } from "./programs/agent/toolkit.js"
export { undo } from "./programs/checkpoints/undo.js"
export { copyFiles } from "./programs/files/copyFiles.js"
export { searchFiles } from "./programs/files/searchFiles.js"
export { patchFile, readFile, writeFile } from "./programs/files/textFiles.js"
export { placeAttachment } from "./programs/media/placeAttachment.js"
export type { ResolvedMedia } from "./programs/media/resolveMedia.js"
export { resolveMedia } from "./programs/media/resolveMedia.js"
export { withProfile } from "./programs/profile/withProfile.js"
export type { CommandError, CommandResult, RunOptions } from "./programs/terminal/runCommand.js"
export { runCommand } from "./programs/terminal/runCommand.js"
export type { CommandEvent } from "./programs/terminal/streamCommand.js"
export { streamCommand } from "./programs/terminal/streamCommand.js"
export type { SessionOptions } from "./programs/terminal/withSession.js"
export { endSession, withSession } from "./programs/terminal/withSession.js"
export { Approver } from "./services/approvals/Approver.js"
export type { AuditSink } from "./services/audit/AuditLog.js"
export { SecretScope } from "./services/config/SecretScope.js"
export { Session } from "./services/terminal/Session.js"
export { TerminalScope } from "./services/terminal/TerminalScope.js"
