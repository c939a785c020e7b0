/** Where a job's result goes: `origin`, `local`, `all`, `platform` or `platform:chat[:thread]`, with commas between. */
import * as Either from "effect/Either"
import { chatPlatformNamed, chatPlatforms } from "../config/platformNames.js"
import type { Resolution } from "../config/resolve.js"
import { addressOf } from "../gateway/bots.js"
import type { Origin, Target } from "../gateway/Platform.js"
import type { Job } from "./Job.js"

type Found = Either.Either<Target, string>

const wordsOf = (deliver: string): Array<string> =>
  deliver
    .split(",")
    .map((word) => word.trim())
    .filter((word) => word !== "")

const isRelative = (word: string): boolean => /^(origin|local|all)$/i.test(word)

const targetOf = (name: string, chat?: string, thread?: string): Found => {
  const platform = chatPlatformNamed(name)
  return platform === undefined
    ? Either.left(
        `'${name.slice(0, 40)}' is no place to deliver to. Use origin, local, all, ${chatPlatforms.join(", ")}.`
      )
    : Either.right({ platform, chat, thread })
}

const parseTarget = (word: string): Found => {
  const [name = "", ...ids] = word.split(":").map((part) => part.trim())
  return ids.length > 2 || ids.some((id) => id === "" || id.startsWith("#"))
    ? Either.left(`Write '${word.slice(0, 80)}' as platform:chat or platform:chat:thread, with ids and not names.`)
    : targetOf(name, ...ids)
}

const homes = (resolution: Resolution): Array<Found> =>
  chatPlatforms.filter((platform) => addressOf(resolution, { platform })).map((platform) => Either.right({ platform }))

/** Each place once. On the left, why a word names none. */
export const targetsOf = (deliver: string, origin: Job["origin"], resolution: Resolution): Array<Found> => {
  const found = wordsOf(deliver).flatMap((word): Array<Found> => {
    if (!isRelative(word)) return [parseTarget(word)]
    if (/^local$/i.test(word)) return []
    const all = homes(resolution)
    if (/^all$/i.test(word)) return all.length > 0 ? all : [Either.left("No platform has a home channel.")]
    return origin === undefined ? all.slice(0, 1) : [targetOf(origin.platform, origin.chat, origin.thread)]
  })
  const keyOf = (each: Found): string =>
    Either.isLeft(each) ? each.left : JSON.stringify([each.right.platform, addressOf(resolution, each.right)])
  const routed = (target: Target): Target =>
    origin?.routing !== undefined &&
    target.platform === chatPlatformNamed(origin.platform) &&
    addressOf(resolution, target)?.chat === origin.chat
      ? { ...target, routing: origin.routing }
      : target
  return [...new Map(found.map((each) => [keyOf(each), Either.map(each, routed)])).values()]
}

/** Why this cannot be a job's `deliver`. A chat reaches only itself and the home channels. */
export const deliveryFault = (
  deliver: string,
  chat: Origin | undefined,
  resolution: Resolution
): string | undefined => {
  for (const found of wordsOf(deliver).flatMap((word) => (isRelative(word) ? [] : [parseTarget(word)]))) {
    if (Either.isLeft(found)) return found.left
    const { platform, chat: wanted } = found.right
    const allowed = [undefined, addressOf(resolution, { platform })?.chat, platform === chat?.platform && chat.chat]
    if (chat !== undefined && !allowed.includes(wanted))
      return "A job that is made in a chat delivers only to that chat or to a home channel."
  }
  return undefined
}

/** With no chat, every job counts. */
export const isOfChat = ({ origin }: Job, chat: Origin | undefined): boolean =>
  chat === undefined || (origin?.chat === chat.chat && chatPlatformNamed(origin.platform) === chat.platform)
