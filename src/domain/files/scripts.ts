/**
 * The sandbox side of file access, as commands for the channel. It needs bash 3.2 and the GNU, BSD or BusyBox tools. A
 * path is only ever a quoted word, and each command runs in a subshell, so the session's state stays as it was.
 */
import { fromBytes, quote } from "../text/shellWords.js"
import type { FileKind, FileSystemLayout, Found, KnownPlaces, Survey } from "./Survey.js"

/** Exit statuses of our own. Any other failure has its cause on stderr. */
export const statuses = { changed: 70, incomplete: 71 } as const

export const words = (texts: ReadonlyArray<string>): string => texts.map(quote).join(" ")

/** The system's tools come first, whatever the session has put on its PATH. */
export const script = (...parts: ReadonlyArray<string>): string =>
  `(export LC_ALL=C PATH=/usr/bin:/bin:$PATH; unset CDPATH\n${parts.join("\n").replace(/\n +/g, "\n")}\n)`

/** A lost connection both ends the input and sends a signal, and the signal must not cut the clean-up short. */
export const onExit = (cleanUp: string): string =>
  `clean() { trap '' HUP INT PIPE TERM; ${cleanUp}; }; trap clean EXIT; trap 'clean; exit' HUP INT PIPE TERM`

/** Unlike `readlink -f`, `resolve` follows a link to what does not exist yet, and is the same everywhere. It starts in `$2`. */
const basics = `
resolve() {
  local rest=$1 part target hops=0; real=$2
  while [[ -n $rest ]]; do
    part=\${rest%%/*}; rest=\${rest:\${#part}+1}
    case $part in '' | .) continue ;; ..) real=\${real%/*}; continue ;; esac
    if [[ -L $real/$part ]] && target=$(readlink "$real/$part" && echo x); then
      ((++hops > 40)) && return 1
      [[ $target == /* ]] && real=
      rest=\${target%?x}/$rest
    else real=$real/$part; fi
  done
  real=\${real:-/}
}
facts() {
  if [[ $OSTYPE == linux* ]]; then stat -L -c '%s %Y %a %h %u:%g %i %y' "$@"; else stat -L -f '%z %m %Lp %l %u:%g %i %Fm' "$@"; fi
}`

/**
 * `holds HANDLE PATH` says whether what is open is at that path. Linux answers that atomically, so no swap for a link
 * goes unseen. Without /proc the path is resolved once more. It leaves in `handle` the safest name for it.
 */
export const checks = `${basics}
holds() {
  local place; handle=$1; shopt -s nocasematch
  if [[ -e $1 ]]; then place=$(readlink "$1"; echo x); [[ \${place%?x} == "$2" ]]
  else handle=$2; resolve "$2" && [[ $real == "$2" ]]; fi
}
open() {
  [[ -f $1 && ! -L $1 ]] || return ${statuses.changed}
  exec 3<"$1" || return
  holds /proc/self/fd/3 "$1" && [[ $(facts "$handle") == "$2" ]] || return ${statuses.changed}
}
enter() {
  if [[ ! -e $1/ && ! -e $1 ]]; then enter "\${1%/*}"; mkdir -p "./\${1##*/}" || exit; fi
  cd -P "$1/" || exit
  holds /proc/self/cwd "\${1:-/}" || exit ${statuses.changed}
}`

/** Names from our own tables, in which a last `*` is a glob. */
const globs = (base: string, names: ReadonlyArray<string>): string =>
  names.map((name) => (/^[\w./-]+\*?$/.test(name) ? `${base}/${name}` : `${base}/${quote(name)}`)).join(" ")

/**
 * Prints records of five fields, each ended by NUL, all at once: each write would be a packet. `__hermes_home` is the `HOME`
 * that the channel's shell started with.
 */
export const surveyScript = (paths: ReadonlyArray<string>, landmarks: KnownPlaces): string =>
  script(
    basics,
    `said=(); say() { said+=("$1" "$2" "$3" "$4" "$5"); }
    names=() homes=() account= inner=() bases=(${words(landmarks.absolute)})
    [[ -r /etc/passwd ]] && while IFS=: read -r name _ id _ _ home _; do
      names+=("$name") homes+=("$home"); say home "$home"; [[ $id == "$UID" && -z $account ]] && account=$home
    done </etc/passwd
    say home "$__hermes_home"; say site "$PWD" "$HOME" "$account"
    roots=(${quote(landmarks.root)}) seen=
    for h in "$HOME" "$__hermes_home" "$account" ${words(landmarks.homes)}; do
      [[ -d $h && $seen != *"<$h>"* ]] || continue
      seen+="<$h>" bases+=("$h") inner+=(${globs('"$h"', landmarks.inHomes)}); [[ $h/.hermes == "$roots" ]] || roots+=("$h/.hermes")
    done
    for root in "\${roots[@]}"; do for p in "$root" "$root"/profiles/*; do
      [[ -e $p ]] && bases+=("$p") inner+=(${globs('"$p"', landmarks.inProfiles)})
    done; done
    for mark in "\${inner[@]}"; do [[ -L $mark ]] && bases+=("$mark"); done
    for mark in "\${bases[@]}"; do resolve "$mark" && [[ $real != "$mark" ]] && say link "$mark" "$real"; done
    folder=. present=()
    for path in ${words(paths)}; do
      case $path in
        /*) written=$path ;;
        '~' | '~/'*) written=\${HOME:-$account}\${path:1} ;;
        '~'*) name=\${path%%/*} written=$PWD/$path
          for ((at = 0; at < \${#names[@]}; at++)); do [[ $name == "~\${names[at]}" ]] && written=\${homes[at]}\${path:\${#name}}; done ;;
        *) written=$PWD/$path ;;
      esac
      path=/$written
      [[ \${path%/*} == "$folder" ]] || { folder=\${path%/*}; resolve "$folder" && inside=$real || inside=; }
      name=\${path:\${#folder}+1} real=\${inside%/}/$name
      if [[ -z $inside ]] || { [[ .. == "$name"* || -L $real ]] && ! resolve "$name" "\${inside%/}"; }; then kind=loop real=$written
      elif [[ -f $real && -r $real ]]; then kind=file; present+=("$real")
      elif [[ ! -e $real ]]; then kind=missing above=$real
        while [[ $above == /* && ! -e $above ]]; do above=\${above%/*}; done
        [[ -d $above && ! -x $above ]] && kind=closed
      elif [[ -d $real && -r $real && -x $real ]]; then kind=directory; present+=("$real")
      elif [[ -d $real || ! -r $real ]]; then kind=closed
      else kind=special; fi
      said+=(found "$written" "$real" $kind '')
    done
    [[ -z $present ]] || { stamps=$(facts "\${present[@]}") || exit; say stamps "$stamps"; }
    set -f; IFS=$'\\n' at=0
    [[ -z $present ]] || for stamp in $stamps; do
      real=\${present[at++]} stamp=\${stamp#* * * }
      [[ $stamp != '1 '* && -f $real ]] || continue
      for mark in "\${bases[@]}" "\${inner[@]}"; do [[ $mark -ef $real ]] && say link "$mark" "$real"; done
    done
    printf '%s\\0' "\${said[@]}"`
  )

const kinds: ReadonlyArray<string> = [
  "file",
  "directory",
  "missing",
  "special",
  "loop",
  "closed"
] satisfies Array<FileKind>

/** `output` has one byte per character. It comes from the sandbox, so it is only ever data. */
export const parseSurvey = (paths: ReadonlyArray<string>, output: string): Survey | undefined => {
  const fields = fromBytes(output).split("\0")
  const records = Array.from({ length: Math.floor(fields.length / 5) }, (_, at) => fields.slice(5 * at, 5 * at + 5))
  const of = (name: string): Array<Array<string>> =>
    records.filter(([first]) => first === name).map((record) => record.slice(1))
  const [[cwd, home = "", accountHome = ""] = []] = of("site")
  const stamps = of("stamps")[0]?.[0]?.split("\n") ?? []
  const isPresent = (kind: string): boolean => kind === "file" || kind === "directory"
  const found = of("found").map(([written = "", real = "", kind = ""], at): Found => {
    const stamp = (isPresent(kind) && stamps.shift()) || ""
    const [size = "0", modifiedAt = "0", mode = "0"] = stamp === "" ? [] : stamp.split(" ")
    const facts = { size: Number(size), modifiedAt: Number(modifiedAt), mode: Number.parseInt(mode, 8), stamp }
    return { path: paths[at] ?? "", written, real, kind: kind as FileKind, ...facts }
  })
  const isSound = ({ kind, real, size, mode, stamp }: Found): boolean =>
    kinds.includes(kind) &&
    isPresent(kind) === (stamp !== "") &&
    real.startsWith("/") &&
    Number.isSafeInteger(size) &&
    size >= 0 &&
    mode >= 0
  if (cwd === undefined || found.length !== paths.length || !found.every(isSound)) return undefined
  const links: FileSystemLayout["links"] = of("link").map(([path = "", real = ""]) => ({ path, real }))
  return { found, site: { cwd, home, accountHome, homes: of("home").map(([path = ""]) => path), links } }
}

const blockBytes: number = 1024 * 1024

/** The sandbox itself stops within a block of the size that was judged, however the file grows. */
export const readScript = ({ real, stamp, size }: Found): string =>
  script(
    checks,
    `open ${words([real, stamp])} || exit
    dd bs=${Math.min(size + 1, blockBytes)} count=${Math.ceil(size / blockBytes)} <&3 2>/dev/null || exit ${statuses.incomplete}
    [[ $(facts "$handle") == ${quote(stamp)} ]] || exit ${statuses.changed}`
  )

/** A command that prints these bytes. */
export const printing = (bytes: Uint8Array): string => {
  const isPlain = (byte: number): boolean => byte >= 32 && byte < 127 && !"\\%'$".includes(String.fromCharCode(byte))
  const text = Array.from(bytes, (byte) =>
    isPlain(byte) ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, "0")}`
  )
  return `printf -- '${text.join("")}'`
}

/** A command that prints the next `size` bytes of its input. BusyBox's `head` is slow, and BSD's `dd` may lack these flags. */
export const reading = (size: number): string =>
  `if dd iflag=count_bytes,fullblock count=0 status=none </dev/null 2>/dev/null
  then dd iflag=count_bytes,fullblock bs=262144 count=${size} status=none; else head -c ${size}; fi`

/** How a draft is made, and what is then done to `drafts`, which is shell text. A file that is replaced keeps its mode. */
export const modeSteps = (
  target: Found,
  mode: number | undefined,
  drafts: string
): { readonly isPrivate: boolean; readonly finish: string } => {
  const [, , , , owner = ""] = target.stamp.split(" ")
  if (target.kind === "file") {
    const finish = `chown ${quote(owner)} ${drafts} 2>/dev/null; chmod ${target.mode.toString(8)} ${drafts} || exit`
    return { isPrivate: true, finish }
  }
  const isPrivate = mode !== undefined && (mode & 0o077) === 0
  return { isPrivate, finish: ((mode ?? 0) & 0o100) === 0 ? ":" : `chmod +x ${drafts}` }
}

/** `source` prints the content. It goes to a draft beside the file, which takes the file's place only when it is whole. */
export const writeScript = (target: Found, size: number, mode: number | undefined, source: string): string => {
  const cut = target.real.lastIndexOf("/")
  const exists = target.kind === "file"
  const { isPrivate, finish } = modeSteps(target, mode, '"$handle"')
  return script(
    checks,
    `enter ${quote(target.real.slice(0, cut))}
    name=./${quote(target.real.slice(cut + 1))} draft=./.hermes-$RANDOM$RANDOM.tmp
    for old in ./.hermes-[0-9]*.tmp; do [[ ! -f $old ]] || find "$old" -mmin +10 -exec rm -f {} ';' 2>/dev/null; done
    unchanged() {
      [[ ! -L $name && ${exists ? `$(facts "$name") == ${quote(target.stamp)}` : "! -e $name"} ]] || exit ${statuses.changed}
    }
    unchanged; [[ ! -e $name || -w $name ]] || { echo 'Permission denied' >&2; exit 1; }
    ${isPrivate ? "umask 077" : ":"}; set -C; trap exit HUP INT PIPE TERM
    exec 4>"$draft" || exit; ${onExit('rm -f "$draft"')}
    handle=/proc/self/fd/4; [[ -e $handle ]] || handle=$draft`,
    `${source} >&4 || exit`,
    `set -- $(facts "$handle"); [[ $1 == ${size} ]] || exit ${statuses.incomplete}
    ${finish}; unchanged
    if [[ $OSTYPE == linux* ]]; then mv -fT "$draft" "$name"; else mv -f "$draft" "$name"; fi && trap - EXIT`
  )
}

export const makeDirectoryScript = ({ real }: Found, isPrivate: boolean): string =>
  script(checks, `enter ${quote(real)}${isPrivate ? "; chmod go-rwx ." : ""}`)

/** A directory that is closed is listed without what it holds. Any other complaint of `find` fails. */
export const listScript = ({ real }: Found): string =>
  script(
    checks,
    `[[ -d ${quote(real)} ]] || exit ${statuses.changed}; enter ${quote(real.replace(/\/$/, ""))}
    { ! { find . -mindepth 1 -print0 || (($? == 1)) || echo 'find failed' >&2; } 2>&1 >&3 | grep -v 'Permission denied$' >&2; } 3>&1`
  )
