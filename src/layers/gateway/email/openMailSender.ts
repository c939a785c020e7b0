/** Sending by SMTP. Each mail has a connection of its own, which ends with its caller or with the bot's scope. */
import { once } from "node:events"
import { connect } from "node:net"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { SendMailOptions, Transporter } from "nodemailer"
import type { EmailSpec } from "../../../domain/gateway/email/EmailSpec.js"
import { PlatformFailed } from "../../../domain/gateway/Platform.js"
import { transferSeconds } from "../bot/BotHttp.js"
import { failed, loginRefused, outage, quotable, tlsOf } from "./faults.js"

export type Smtp = typeof import("nodemailer")

export interface MailSender {
  /** Logs in, and sends nothing. */
  readonly check: Effect.Effect<void, PlatformFailed>
  readonly send: (mail: SendMailOptions) => Effect.Effect<void, PlatformFailed>
}

interface Fault {
  readonly failure: PlatformFailed
  /** The mail has surely not gone, and may go later. After any other fault it may have arrived. */
  readonly isPassing: boolean
}

const passing = ({ platform, reason }: PlatformFailed): PlatformFailed =>
  new PlatformFailed({ platform, reason, isLasting: false, isPassing: true })

const waitSeconds = [1, 5, 25, 90]

export const openMailSender = (
  { createTransport }: Smtp,
  spec: EmailSpec
): Effect.Effect<MailSender, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { host, port, security } = spec.smtp
    const closed = yield* Effect.acquireRelease(Deferred.make<never, PlatformFailed>(), (deferred) =>
      Deferred.fail(deferred, passing(failed("the bot has stopped.")))
    )
    const unreached = (error: unknown): Fault => ({ failure: outage(spec, spec.smtp, error), isPassing: true })
    const explain = (error: unknown): Fault => {
      const {
        code,
        responseCode = 0,
        response = ""
      } = error as { code?: string; responseCode?: number; response?: string }
      const isPassing = responseCode >= 400 && responseCode < 500
      if (code === "EAUTH" && responseCode >= 500) return { failure: loginRefused(spec.smtp), isPassing }
      if (responseCode < 400 || code === "ETLS") return { failure: passing(outage(spec, spec.smtp, error)), isPassing }
      return { failure: failed(`the SMTP server refused (${quotable(spec, response)}).`), isPassing }
    }

    const attempt = (use: (transport: Transporter) => Promise<unknown>): Effect.Effect<void, Fault> =>
      Effect.gen(function* () {
        const connection = yield* Effect.acquireRelease(
          Effect.sync(() => connect({ host, port }).on("error", () => {})),
          (socket) => Effect.sync(() => socket.destroy())
        )
        yield* Effect.timeoutFail(Effect.tryPromise({ try: () => once(connection, "connect"), catch: unreached }), {
          duration: "30 seconds",
          onTimeout: () => unreached("no answer in 30 s")
        })
        const transport = createTransport({
          host,
          port,
          secure: security === "tls",
          requireTLS: security === "starttls",
          ignoreTLS: security === "plain",
          tls: tlsOf(spec, spec.smtp),
          auth: { user: spec.address, pass: spec.password },
          getSocket: (_, give) => give(null, { connection }),
          connectionTimeout: 30_000,
          socketTimeout: transferSeconds * 1000,
          disableFileAccess: true,
          disableUrlAccess: true
        })
        yield* Effect.tryPromise({ try: () => use(transport), catch: explain })
      }).pipe(Effect.scoped)

    const patiently = (mail: SendMailOptions, [wait, ...later]: Array<number>): Effect.Effect<void, PlatformFailed> =>
      Effect.catchAll(
        attempt((transport) => transport.sendMail(mail)),
        ({ failure, isPassing }) =>
          isPassing && wait !== undefined
            ? Effect.delay(patiently(mail, later), wait * 1000)
            : Effect.fail(isPassing ? passing(failure) : failure)
      )

    return {
      check: Effect.mapError(
        attempt((transport) => transport.verify()),
        ({ failure }) => failure
      ),
      // The race can end its loser even where a finalizer is the caller.
      send: (mail) =>
        Effect.if(Deferred.isDone(closed), {
          onTrue: () => Deferred.await(closed),
          onFalse: () =>
            Effect.raceFirst(
              Effect.interruptible(patiently(mail, waitSeconds)),
              Effect.interruptible(Deferred.await(closed))
            )
        })
    }
  })
