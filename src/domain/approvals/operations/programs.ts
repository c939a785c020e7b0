/** What kind of program a call is. The kind says how much a verb among its words means. */
import { isFamiliar } from "../../shell/commands/familiar.js"
import { feeders } from "../../shell/commands/feeders.js"
import { launchers } from "../../shell/commands/launchers.js"
import { byName, isOneOf } from "../../shell/commands/options.js"
import { remoteLaunchers } from "../../shell/commands/remote.js"
import { isServiceClient } from "../../shell/commands/services.js"
import type { Call } from "../../shell/Fact.js"
import { baseName } from "../../text/paths.js"

/**
 * A `service` client acts on live systems, so even `stop` or `disable` matters. Of an `unknown` program, `remove` does.
 * A `script` or a development tool mostly works on what can be made again, so only a word such as `destroy` counts.
 * For the rest, `none` does: other rules know them, or their operands are text.
 */
export type ProgramKind = "service" | "unknown" | "script" | "none"

const interpreters = /^(python|pypy|node|nodejs|tsx|ts-node|deno|ruby|perl|php|java|lua|zsh|dash|fish|pwsh)$/

const isDevelopmentTool =
  isOneOf(`make gmake just task rake invoke inv mage nx turbo lerna rush gulp grunt mvn mvnw gradle gradlew sbt ant bazel bazelisk buck2
  cmake ninja meson hatch pdm pipenv pipx rye pixi mamba micromamba rustup nvm fnm volta pyenv rbenv rvm asdf mise sdk
  dotnet nuget flutter dart swift pod mix cabal stack opam luarocks cpanm vcpkg conan nix nix-env pre-commit husky lefthook
  ng vue expo rails django-admin artisan jupyter dvc git-lfs claude codex gemini ollama corepack direnv xcodebuild ddev
  webpack-cli babel-cli sequelize-cli pactl playerctl resolvectl hyprctl bluetoothctl update-alternatives trash trash-put`)

const takesText = isOneOf(`nl tac od xxd hexdump strings column fold ed patch cmp md5sum sha256sum realpath readlink
  tr cut uniq comm join paste rsync scp ssh-add setfacl xattr printenv basename dirname seq expr touch tee cowsay figlet
  notify-send dict aspell fzf bat delta sd ast-grep semgrep http https xh stow zoxide pylint mypy flake8 pyflakes pyright
  black isort ruff eslint prettier coverage tox nox sphinx-build`)

const launcherFor = byName({ ...launchers, ...feeders, ...remoteLaunchers })

/** What it runs is a call of its own. */
const launches = (call: Call): boolean =>
  (launcherFor(call.program)?.(call, { variable: () => "", read: () => "" }).length ?? 0) > 0

const isTestRunner = (name: string): boolean =>
  /(^|[_.-]|run|unit|doc)(tests?|specs?|bench)([_.-]|runner|$)/i.test(name)

type NameKind = ProgramKind | "interpreter"

const readName = (program: string): NameKind => {
  if (isServiceClient(program) && !isDevelopmentTool(program)) return "service"
  if (isFamiliar(program) || takesText(program) || isTestRunner(program)) return "none"
  if (interpreters.test(program)) return "interpreter"
  return launcherFor(program) !== undefined || isDevelopmentTool(program) || /\.\w+$/.test(program)
    ? "script"
    : "unknown"
}

const nameKinds = new Map<string, NameKind>()

/** It depends on the name alone. A long name is not kept, since it would hold on to its whole command line. */
const kindByName = (program: string): NameKind => {
  const known = nameKinds.get(program)
  if (known !== undefined) return known
  const kind = readName(program)
  if (program.length <= 12 && nameKinds.size < 1024) nameKinds.set(program, kind)
  return kind
}

const readKind = (call: Call): ProgramKind => {
  const { program, name, options } = call
  const byItsName = kindByName(program)
  if (byItsName === "service" || byItsName === "none") return byItsName
  if (launches(call)) return "none"
  if (byItsName === "interpreter") {
    const script = baseName(options.operands[0] ?? "")
    if (options.flags.some(([flag]) => /^-[mce]$/.test(flag) && program !== "java") || isTestRunner(script))
      return "none"
    return program === "java" && /cli\.jar$/.test(script) ? "service" : "script"
  }
  if (byItsName === "script") return "script"
  const isModule = call.wrapper !== undefined && interpreters.test(call.wrapper.program)
  return isModule || name.startsWith("./") || name.startsWith("../") ? "script" : "unknown"
}

let last: { readonly call: Call; readonly kind: ProgramKind } | undefined

/** Several rules ask about each call in a row. */
export const kindOf = (call: Call): ProgramKind => {
  if (last?.call !== call) last = { call, kind: readKind(call) }
  return last.kind
}
