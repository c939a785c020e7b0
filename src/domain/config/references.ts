import { maxFileBytes } from "./files/Problem.js"

const reference = /\$\{\s*(?:env:\s*)?([A-Za-z_][A-Za-z0-9_]*)\s*(?::-([^}$]*))?\}/g

export type Lookup = (name: string) => string | undefined

/**
 * Returns a function that fills `${VAR}`, `${env:VAR}` and `${VAR:-fallback}`. A reference with no value stays as
 * written. So does each one after 4 MiB have been filled in, which bounds a file whose values double each other.
 */
export const makeExpander = (): ((text: string, lookup: Lookup) => string) => {
  let budget = maxFileBytes
  return (text, lookup) =>
    text.replace(reference, (written, name: string, fallback: string | undefined) => {
      const found = lookup(name)
      const value = fallback !== undefined && !found ? fallback : found
      if (value === undefined || value.length > budget) return written
      budget -= value.length
      return value
    })
}

export const mayRefer = (text: string): boolean => text.includes("${")

export const referencesIn = (text: string): Array<string> =>
  mayRefer(text) ? Array.from(text.matchAll(reference), (match) => match[1] ?? "") : []
