import { quotePosix } from "../text/shellWords.js"

/** No JSON holds this byte as it is. */
export const lastWordsMark = 1

/** A job has one stream of output, so the end of the server's stderr follows the protocol's lines, after the mark. */
export const serverCommand = (argv: ReadonlyArray<string>): string =>
  `{ said=$(${argv.map(quotePosix).join(" ")} 2>&1 >&3 3>&- | tail -c 8000); } 3>&1; printf '\\001%s' "$said"`
