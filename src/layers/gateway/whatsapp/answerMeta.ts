import * as Effect from "effect/Effect"
import { busyResponse, errorResponse, onlyMethods, parseJson } from "../../../domain/gateway/http.js"
import { explainError } from "../../../domain/gateway/whatsapp/errors.js"
import type { Note } from "../../../domain/gateway/whatsapp/notification.js"
import { failuresIn, notesIn } from "../../../domain/gateway/whatsapp/notification.js"
import type { WhatsAppSpec } from "../../../domain/gateway/whatsapp/WhatsAppSpec.js"
import type { HttpRequest, HttpResponse } from "../../../services/gateway/Listeners.js"
import { isHubSignature, isSame } from "../http/signatures.js"

export interface NotificationSink {
  /** False means that there is no room. */
  readonly take: (note: Note) => Effect.Effect<boolean>
  readonly undelivered: (reason: string) => Effect.Effect<void>
}

/** Meta posts up to three statuses for each message that we send, and a number may send 80 a second. */
const requestsPerMinute = 20_000

const plain = (body: string): HttpResponse => ({ status: 200, headers: { "content-type": "text/plain" }, body })

const unsigned: HttpResponse = errorResponse(401, "invalid_signature", "The signature is missing or wrong.")

const handshake = ({ verifyToken }: WhatsAppSpec, query: URLSearchParams): HttpResponse =>
  query.get("hub.mode") === "subscribe" && isSame(verifyToken, query.get("hub.verify_token") ?? "")
    ? plain(query.get("hub.challenge") ?? "")
    : errorResponse(403, "invalid_token", "The verify token is not WHATSAPP_CLOUD_VERIFY_TOKEN.")

export const answerMeta = (
  spec: WhatsAppSpec,
  hearing: NotificationSink,
  request: HttpRequest
): Effect.Effect<HttpResponse> =>
  Effect.gen(function* () {
    if (request.method === "GET") return handshake(spec, request.url.searchParams)
    if (request.method !== "POST") return onlyMethods("GET, POST")
    const signature = request.headers["x-hub-signature-256"]
    if (signature === undefined) return unsigned
    const bytes = yield* request.body
    if (!isHubSignature(spec.appSecret, bytes, signature)) return unsigned
    yield* request.admit(`whatsapp ${spec.phoneNumberId}`, requestsPerMinute)
    const body = parseJson(bytes)
    if (body === undefined) return errorResponse(400, "invalid_request", "The body is not JSON.")
    for (const error of failuresIn(spec.phoneNumberId, body)) yield* hearing.undelivered(explainError(error))
    // Meta then posts all of it again, and the gateway knows by their ids those that it already has.
    for (const note of notesIn(spec.phoneNumberId, body))
      if (!(yield* hearing.take(note))) return busyResponse("Too much is waiting. Try again.")
    return plain("")
  })
