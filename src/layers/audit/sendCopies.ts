/** Sends what each collector lacks. An entry may arrive twice, and none is skipped. */
import * as fs from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { lastLinkIn, linkOf } from "../../domain/audit/chain.js"
import type { Copy } from "../../domain/audit/copies.js"
import { attempt } from "../os/attempt.js"
import { codeOf, messageOf } from "../os/systemError.js"
import { deliver } from "./collectors.js"
import { noteSent, senderMark, sentTo, silentMillis, stateOf } from "./copyFiles.js"
import type { LogPlace } from "./logFiles.js"
import { openLog, pagesAfter } from "./openLog.js"

export interface Sending {
  readonly place: LogPlace
  readonly copies: ReadonlyArray<Copy>
}

const patienceMillis = 10_000

/** Says whether anything was waiting. */
const sendCopy = async (place: LogPlace, copy: Copy): Promise<boolean> => {
  if (stateOf(place, copy).waiting === 0) return false
  let { link } = sentTo(place, copy)
  let close = (): void => {}
  try {
    const log = openLog(place)
    close = log.close
    for (const page of pagesAfter(log, link)) {
      const lines = page()
        .split("\n")
        .map((line) => line.trim())
        .filter((line) => linkOf(line) !== undefined)
      if (lines.length === 0) continue
      await deliver(copy, lines, AbortSignal.timeout(patienceMillis))
      link = lastLinkIn(lines.at(-1) ?? "")
      noteSent(place, copy, { link, error: undefined })
    }
  } catch (error) {
    const cause = /^(Abort|Timeout)Error/.test(String(error)) ? "no answer" : (codeOf(error) ?? messageOf(error))
    attempt(() => noteSent(place, copy, { link, error: String(cause) }))
  } finally {
    close()
  }
  return true
}

export const sendCopies = async ({ place, copies }: Sending): Promise<boolean> =>
  (await Promise.all(copies.map((copy) => sendCopy(place, copy)))).includes(true)

const idleMillis = 30_000

/** A sender has the settings that it was started with, so it does not stay for ever. */
const lifeMillis = 10 * 60_000

/** The sender's process. It makes no folder, and ends if its mark is removed. */
export const keepSending = async (): Promise<void> => {
  const given = JSON.parse(process.env.SENDING ?? "") as Sending
  const sending = { ...given, place: { ...given.place, within: given.place.folder } }
  const mark = senderMark(sending.place)
  const touch = (): boolean => attempt(() => fs.lutimesSync(mark, new Date(), new Date()) ?? true) === true
  setInterval(touch, silentMillis / 3).unref()
  const started = Date.now()
  for (let busy = started; Date.now() - busy < idleMillis && Date.now() - started < lifeMillis; await sleep(1000)) {
    if (!touch()) return
    if (await sendCopies(sending)) busy = Date.now()
  }
  fs.rmSync(mark, { force: true })
  // A writer that saw the mark just now has started no other sender.
  await sendCopies(sending)
}
