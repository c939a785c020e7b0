/**
 * Moves many small files with one command, under the checks that `scripts.ts` makes for one. The archive is only their
 * contents, one after another. Names and sizes are those that were judged, so a sandbox's archive can name no file. These
 * scripts give no reasons: a file that they leave out is tried alone, which does.
 */
import * as Arrays from "effect/Array"
import { fromLatin1, toLatin1 } from "../text/bytes.js"
import { baseName } from "../text/paths.js"
import { quote } from "../text/shellWords.js"
import type { Found, SmallFile } from "./Survey.js"
import { folderOf } from "./Survey.js"
import { checks, modeSteps, onExit, script, statuses, words } from "./scripts.js"

/** Each file has a descriptor from 100 up. Where the limit cannot be raised that far, the archive fails, and its halves are tried. */
export const filesOpenAtOnce = 512

/** The tools print one path a line. */
export const fitsArchive = ({ real }: Found): boolean => !real.includes("\n")

const stampsOf = (files: ReadonlyArray<Found>): string => quote(files.map(({ stamp }) => stamp).join("\n"))

/** Prints the contents, and fails unless each file was the one that was judged. BusyBox's `readlink` takes one path. */
export const packScript = (files: ReadonlyArray<Found>): string =>
  script(
    checks,
    `files=(${words(files.map(({ real }) => real))}) stamps=${stampsOf(files)} at=100 handles=() copies=()
    ulimit -Sn 1024 2>/dev/null
    for file in "\${files[@]}"; do
      [[ -f $file && ! -L $file ]] && eval "exec $at<"'"$file"' || exit ${statuses.changed}
      handles+=(/proc/self/fd/$at) copies+=(/dev/fd/$at) at=$((at + 1))
    done
    if [[ -e $handles ]]; then
      copies=("\${handles[@]}") IFS=$'\\n'
      [[ $(readlink "\${handles[@]}" 2>/dev/null || realpath "\${handles[@]}"; echo x) == "\${files[*]}"$'\\nx' ]] || exit ${statuses.changed}
    else
      handles=("\${files[@]}")
      for file in "\${files[@]}"; do holds '' "$file" || exit ${statuses.changed}; done
    fi
    unchanged() { [[ $(facts "\${handles[@]}") == "$stamps" ]] || exit ${statuses.changed}; }
    unchanged; cat "\${copies[@]}" || exit ${statuses.incomplete}; unchanged`
  )

/** The bytes that a line cannot hold, and those that an old bash uses itself. */
const escapes: Readonly<Record<string, string>> = {
  "\0": "\\0000",
  "\x01": "\\0001",
  "\n": "\\n",
  "\\": "\\\\",
  "\x7f": "\\0177"
}

const escaped = new RegExp(`[${Object.keys(escapes).join("").replace("\\", "\\\\")}]`, "g")

/** A line for `printf %b`, which stops at `\c`. */
const lineOf = (bytes: Uint8Array): string =>
  `${toLatin1(bytes).replace(escaped, (byte) => escapes[byte] ?? byte)}\\c\n`

/**
 * A folder's files are written under their own names in a private draft folder inside it, and one `mv` puts them in place.
 * `place` then prints its number, and a 1 for each file that has moved.
 */
const unpacking = `
mask=$(umask)
take() {
  contents=()
  for length; do
    IFS= read -r -N $length content 2>/dev/null || IFS= read -r content || exit
    contents+=("$content")
  done
}
unchanged() {
  local name paths=()
  for name in "\${new[@]}"; do [[ ! -e $into/$name && ! -L $into/$name ]] || exit; done
  for name in "\${old[@]}"; do [[ ! -L $into/$name && -w $into/$name ]] || exit; paths+=("$into/$name"); done
  [[ -z $stamps || $(facts "\${paths[@]}") == "$stamps" ]] || exit
}
begin() {
  enter "$1"; exec 5<. || exit
  into=/proc/self/fd/5 draft=.hermes-$RANDOM$RANDOM.d.tmp names=(); [[ -e $into ]] || into=$1
  for name in ./.hermes-[0-9]*.d.tmp; do [[ ! -d $name ]] || find "$name" -prune -mmin +10 -exec rm -rf {} ';'; done
  umask 077; set -C; trap exit HUP INT PIPE TERM
  mkdir $draft || exit; ${onExit('rm -rf "$into/$draft"')}
  cd -P $draft && holds /proc/self/cwd "$1/$draft" && [[ -O . ]] || exit
}
fill() { for name; do printf %b "\${contents[\${#names[@]}]}" >"$name" || exit; names+=("$name"); done; }
place() {
  local moved=
  unchanged; mv -f "\${names[@]}" "$into/"
  for name in "\${names[@]}"; do [[ -e $name ]] && moved+=0 || moved+=1; done
  echo $1 $moved
}`

const namesOf = (files: ReadonlyArray<SmallFile>): string =>
  words(files.map(({ target }) => `./${baseName(target.real)}`))

/** Files that are made alike, so that one `chmod` serves them. */
const fillStep = (alike: Arrays.NonEmptyArray<SmallFile>): string => {
  const [{ target, mode }] = alike
  const { isPrivate, finish } = modeSteps(target, mode, '"$@"')
  return `umask ${isPrivate ? "077" : "$mask"}; set -- ${namesOf(alike)}; fill "$@"; ${finish}`
}

export interface Unpacking {
  readonly script: string
  /** The script's input. */
  readonly archive: ReadonlyArray<Uint8Array>
  /** The files that the script's output says are in place. */
  readonly placed: (output: string) => Array<SmallFile>
}

export const unpack = (files: ReadonlyArray<SmallFile>): Unpacking => {
  const folders = Object.values(Arrays.groupBy(files, ({ target }) => folderOf(target))).map((inside, number) => {
    const groups = Object.values(
      Arrays.groupBy(inside, ({ target, mode }) => JSON.stringify(modeSteps(target, mode, "")))
    )
    const ordered = groups.flat()
    const lines = ordered.map(({ bytes }) => lineOf(bytes))
    const old = ordered.filter(({ target }) => target.kind === "file")
    const step = `take ${lines.map(({ length }) => length).join(" ")}
      (new=(${namesOf(ordered.filter(({ target }) => target.kind !== "file"))}) old=(${namesOf(old)})
      stamps=${stampsOf(old.map(({ target }) => target))}; begin ${quote(folderOf(inside[0].target))}
      ${groups.map(fillStep).join("\n")}; place ${number})`
    return { ordered, step, content: fromLatin1(lines.join("")) }
  })
  return {
    script: script(checks, unpacking, ...folders.map(({ step }) => step), "exit 0"),
    archive: folders.map(({ content }) => content),
    placed: (output) =>
      [...output.matchAll(/^(\d+) ([01]+)$/gm)].flatMap(
        ([, number, moved = ""]) => folders[Number(number)]?.ordered.filter((_, at) => moved[at] === "1") ?? []
      )
  }
}
