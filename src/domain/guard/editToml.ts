/** Adds and removes whole tables of TOML as text. The caller confirms with the parser that nothing else has changed. */
import * as Either from "effect/Either"
import { parse, TomlError } from "smol-toml"
import { lineEndingOf } from "../text/encoding.js"
import type { Fields } from "./agentTools.js"

export const parseToml = (text: string): Either.Either<Fields, string> =>
  Either.try({
    try: () => parse(text, { integersAsBigInt: "asNeeded" }),
    catch: (error) => `${error instanceof TomlError ? `line ${error.line}` : "it"} is not valid TOML`
  })

/** Text that is equal for equal values. */
export const comparable = (value: unknown): string =>
  JSON.stringify(value, (_, each) => (typeof each === "bigint" ? `${each}` : each))

export const tomlText = (text: string): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f")

export const withTable = (text: string, lines: ReadonlyArray<string>): string =>
  text + [...(text === "" ? [] : text.endsWith("\n") ? [""] : ["", ""]), ...lines, ""].join(lineEndingOf(text))

/** `isOwn` is asked once for each header line, in order. Comments stay. */
export const withoutTables = (text: string, isOwn: (header: string) => boolean): string => {
  const kept: Array<string> = []
  let isGoing = false
  for (const line of text.split(/(?<=\n)/)) {
    if (/^\s*\[/.test(line)) {
      isGoing = isOwn(line)
      if (isGoing && kept.at(-1)?.trim() === "") kept.pop()
    }
    if (!isGoing || /^\s*(#|$)/.test(line)) kept.push(line)
  }
  return kept.join("")
}
