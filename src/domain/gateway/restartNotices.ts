/** What a chat is told of work that a stopped gateway left behind. */

/** A message or a reply that has waited this long is given up. */
export const longestWaitMillis = 24 * 3_600_000

const quoted = (text: string): string => {
  const words = [...text.slice(0, 200).replace(/\s+/g, " ").trim()]
  return words.length === 0 ? "your file" : `"${words.slice(0, 60).join("")}${words.length > 60 ? "…" : ""}"`
}

const partlyDone = "Some of it may have been done, and it is not run again."

export const turnWasCut = (text: string): string =>
  `The gateway stopped before I had finished with ${quoted(text)}. ${partlyDone} Ask again if you still need it.`

export const waitedTooLong = (text: string): string =>
  `The gateway was stopped for over a day, so I did nothing about ${quoted(text)}. Ask again if you still need it.`

export const eventWasCut = (route: string): string =>
  `The gateway stopped before it had finished with an event of the webhook '${route}'. ${partlyDone}`

export const eventWaitedTooLong = (route: string): string =>
  `An event of the webhook '${route}' waited for over a day while the gateway was stopped, so it was not run.`

/** No platform tells afterwards whether a request arrived. */
export const sentAgain = "(Sent again, in case it did not arrive.)"
