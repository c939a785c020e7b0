import type { ApprovalRequest } from "./Approval.js"

/** A question that waits for `hermes approvals pending`. */
export interface PendingQuestion {
  readonly id: string
  /** Who asks: an agent's name, or a program's. */
  readonly from: string
  /** Milliseconds since the epoch. */
  readonly askedAt: number
  readonly expiresAt: number
  /** With no secret in it. */
  readonly request: ApprovalRequest
}

/** A hook cannot wait long, so its question stays this long for an answer and for the agent's next try. */
export const lateAnswerSeconds: number = 15 * 60

/** Masking moves the text, so the risky spans then cover all of it. */
export const redactRequest = (
  { offersPreview: _, ...request }: ApprovalRequest,
  redact: (text: string) => string
): ApprovalRequest => {
  const command = redact(request.command)
  const whole = command === request.command ? {} : { start: 0, end: command.length }
  const concerns = request.concerns.map(({ rule, key, reason, safer, start, end }) => ({
    ...{ rule, key: redact(key), reason: redact(reason), safer, start, end },
    ...whole
  }))
  return { ...request, command, concerns, cwd: redact(request.cwd) }
}
