/** Which programs put a shell on their input, and where such a shell reads a line otherwise than a script's is read. */
import type { Call } from "../shell/Fact.js"

const shells = /^(bash|sh|dash|zsh|ksh|ash|mksh|rbash|csh|tcsh|fish)$/
const terminals = /^(nix-shell|script|tmux|screen|zellij|byobu|newgrp|sg)$/
const engines = /^(docker|podman|nerdctl|kubectl|oc)$/

/** An image's own command is most often a shell. */
const entersContainer = ({ program, args }: Call): boolean => {
  if (!engines.test(program)) return false
  if (args.includes("attach")) return true
  const isInteractive = args.some((word) => /^(-[dt]*i[dt]*|--interactive|--stdin)$/.test(word))
  return isInteractive && args.includes("run") && !args.includes("--") && !namesCommand(args)
}

/** Whether a word follows the image. */
const namesCommand = (args: ReadonlyArray<string>): boolean => {
  const words = args.slice(args.indexOf("run") + 1)
  const isValue = (index: number): boolean =>
    /^-(?!([dit]+|-(rm|interactive|stdin|tty|init|privileged|read-only))$)[^=]*$/.test(words[index - 1] ?? "")
  const image = words.findIndex((word, index) => !word.startsWith("-") && !isValue(index))
  return image >= 0 && image < words.length - 1
}

/** As in `poetry shell`, `tmux`, `docker run -it debian` and `bash </dev/tty`. */
export const opensShell = (call: Call): boolean =>
  terminals.test(call.program) ||
  /^(shell|ssh|enter|develop)$/.test(call.options.operands[0] ?? "") ||
  (shells.test(call.program) && call.options.operands.length === 0 && !call.args.some((word) => /^-\w*c/.test(word))) ||
  entersContainer(call)

/** Keys and history expansions, with which an interactive shell turns a line into another. */
const rewrites = /[^\P{Cc}\n]|(?<![$[{])![^\s=("']|^\^/mu

const pieces = /\\.|\$'(?:\\.|[^'\\])*'|'[^']*'|"(?:\\.|[^"\\])*"|(?<![^\s;&|()])#[^\n]*/gs

const blank = (text: string): string => text.replace(/[^\p{Cc}]/gu, (character) => "'".repeat(character.length))

/** A single quote hides a history expansion, unless it is in double quotes or in a comment. */
const withoutLiterals = (text: string): string =>
  text.replace(pieces, (piece) => (/^[\\']/.test(piece) ? blank(piece) : piece.replace(/\\[\\!]/g, "''")))

/** An interactive zsh has no comments, and bash can turn them off. */
const commandInComment = (text: string): number =>
  [...text.matchAll(pieces)].find(([piece]) => piece.startsWith("#") && /[;&|`>]|[$<=]\(/.test(piece))?.index ?? -1

/** Where the text may run as something else than it reads, or -1. */
export const rewriteIn = (text: string, calls: ReadonlyArray<Call>): number =>
  [
    withoutLiterals(text).search(rewrites),
    // A here-document's apostrophe opens no quote, so each line is also read alone.
    text.split("\n").map(withoutLiterals).join("\n").search(rewrites),
    commandInComment(text),
    calls.find(({ program }) => program === "bind" || program === "bindkey")?.start ?? -1
  ].find((place) => place >= 0) ?? -1
