/**
 * The connections of one bot or one model to the servers that the operator chose, so there is no guard. Each carries one
 * request at a time, and the next if that comes soon. The proxy and the certificate settings are fixed for all of them.
 */
import type { Client } from "undici"
import type { Outbound } from "../../domain/web/Outbound.js"
import { proxyFor } from "../../domain/web/proxyFor.js"
import { codeOf } from "../os/systemError.js"
import { clientOn } from "./connections.js"
import type { Answer, Sent } from "./exchange.js"
import { openFor, requestOn } from "./exchange.js"
import type { Network } from "./Network.js"
import { trustStamp } from "./trust.js"

export interface Request {
  /** Resolves when the headers are in. */
  readonly answer: Promise<Answer>
  /** Every request needs it. Unless the body was read to its end, this closes the connection, at whatever stage. */
  readonly end: () => void
}

export interface KeptConnections {
  /** One that `mayRepeat` is sent again if a connection that had been idle turns out at once to be closed. */
  readonly request: (url: URL, sent: Sent, mayRepeat?: boolean) => Request
  /** Closes those that are idle. */
  readonly close: () => void
}

interface Connection {
  /** The origin, and the state of the files of certificates when it was opened. */
  readonly key: string
  readonly proxy: ReturnType<typeof proxyFor>
  readonly client: Promise<Client>
  readonly close: () => void
  isOpen: boolean
}

const mostIdle = 32

/** A connection that was already closing fails within a round trip. After that, the server may have acted on the request. */
const roundTripMillis = 1000

/** With no reason, each abort would make an error with a stack trace. */
const requestOver = new Error("the request is over")

/**
 * By default a connection idles for less time than servers wait, so that no request meets one that is closing. A server
 * that says how long it waits can shorten that. An idle connection does not keep the process alive.
 */
export const keepConnections = (network: Network, outbound: Outbound, idleMillis = 4000): KeptConnections => {
  const idle = new Set<Connection>()

  const connect = (url: URL, key: string): Connection => {
    const [controller, proxy] = [new AbortController(), proxyFor(outbound, url)]
    const dial = (): ReturnType<typeof openFor> => openFor({ network, outbound, url, signal: controller.signal }, proxy)
    const client = clientOn(dial, url, { pipelining: 1, keepAliveTimeout: idleMillis, keepAliveMaxTimeout: idleMillis })
    const connection: Connection = {
      key,
      proxy,
      isOpen: false,
      client: client.then((made) =>
        made
          .on("connect", () => {
            connection.isOpen = true
          })
          .on("disconnect", () => {
            connection.isOpen = false
            idle.delete(connection)
          })
      ),
      close: () => {
        idle.delete(connection)
        controller.abort(requestOver)
        client.then((made) => made.destroy(requestOver)).catch(() => {})
      }
    }
    return connection
  }

  return {
    request: (url, sent, mayRepeat = false) => {
      // A proxy may have a certificate of its own.
      const mayUseTls = url.protocol === "https:" || proxyFor(outbound, url) !== undefined
      const key = mayUseTls ? `${url.origin} ${trustStamp(network, outbound)}` : url.origin
      const sentAt = performance.now()
      const kept = [...idle].findLast((each) => each.key === key)
      let connection = kept ?? connect(url, key)
      let [isOver, isRead] = [false, (): boolean => false]
      idle.delete(connection)
      const ask = async (): Promise<Answer> => {
        const answer = await requestOn(await connection.client, url, sent, connection.proxy)
        isRead = answer.isRead
        return answer
      }
      const askAgain = (error: unknown): Promise<Answer> => {
        const isClosed = ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "")
        if (isOver || !isClosed || performance.now() - sentAt > roundTripMillis) return Promise.reject(error)
        connection.close()
        connection = connect(url, key)
        return ask()
      }
      const answer = kept !== undefined && mayRepeat ? ask().catch(askAgain) : ask()
      // A caller that was interrupted no longer listens.
      answer.catch(() => {})
      return {
        answer,
        end: () => {
          if (isOver) return
          isOver = true
          if (isRead() && connection.isOpen && idle.size < mostIdle) idle.add(connection)
          else connection.close()
        }
      }
    },
    close: () => {
      for (const connection of idle) connection.close()
    }
  }
}
