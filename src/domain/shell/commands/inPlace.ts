import type { Call } from "../Fact.js"
import { has, names } from "./options.js"

const inPlace = `sh bash dash zsh ksh ash busybox toybox env cross-env command exec time timeout nice ionice nohup setsid
  stdbuf flock noglob shx xargs find python node ruby perl php npx bunx pnpx npm pnpm yarn uv poetry pipenv`

/** Package managers can run a command in a workspace's folder. */
const movingFlags = "-w --workspace --workspaces -ws --prefix -C --dir --cwd --directory -F --filter -r --recursive"

/** Whether a launcher is known to run its command at once, in the directory that the analysis gives it. */
export const runsInPlace = ({ program, options }: Call): boolean =>
  names(inPlace).includes(program) &&
  !(program === "yarn" && /^workspaces?$/.test(options.operands[0] ?? "")) &&
  !(/^(p?np[mx]|bunx|yarn|uv|poetry|pipenv)$/.test(program) && has(options, movingFlags))
