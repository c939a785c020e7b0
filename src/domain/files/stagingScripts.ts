/**
 * The sandbox side of a transfer by a vendor's file calls. Such a call takes a path and checks nothing, so it only ever
 * gets that of a piece in a private directory, and a piece counts only if it has the checksum that the sender took.
 * These need Linux and `sha256sum`.
 */
import { quote } from "../text/shellWords.js"
import type { Found } from "./Survey.js"
import { checks, onExit, script, statuses, words } from "./scripts.js"

export interface Piece {
  readonly path: string
  /** SHA-256, in hex. */
  readonly sum: string
}

const blocksInPiece = 4
export const pieceBytes: number = blocksInPiece * 1024 * 1024

export const stageName = (random: string): string => `hermes-transfer.${random}`

/** Appends at most a piece from descriptor 3 to descriptor 4, and prints the checksum of what passed. */
const pass = `set -o pipefail
pass() { dd bs=1048576 count=${blocksInPiece} <&3 2>/dev/null | tee -a /proc/self/fd/4 | sha256sum; }`

/**
 * Makes the directory, enters it and prints its path. A watcher removes it when the session ends or the time is up, in
 * case we cannot. What a sandbox that was cut off left behind goes with the next transfer.
 */
const stage = (name: string, size: number, seconds: number): string =>
  `hash sha256sum tee && [[ -e /proc/self/fd ]] && cd -P "\${TMPDIR:-/tmp}" || exit
  find . -maxdepth 1 -name '${stageName("*")}' -user "$UID" -mmin +120 -exec rm -rf {} + 2>/dev/null
  df -Pk . | { read -r _; read -r _ _ _ free _; ((free > ${Math.ceil(size / 1024)})); } || exit
  stage=\${PWD%/}/${name}; umask 077; mkdir "$stage" || exit
  (${onExit('rm -rf "$stage"')}; SECONDS=0
    while [[ -d $stage ]] && ((SECONDS < ${Math.ceil(seconds)})); do sleep 1; done) </dev/null >/dev/null 2>&1 &
  cd -P "$stage" && holds /proc/self/cwd "$stage" || exit ${statuses.changed}
  printf '%s\\0' "$stage"`

export const stageScript = (name: string, size: number, seconds: number): string =>
  script(checks, stage(name, size, seconds))

/** Also copies the file there as pieces 0, 1 and so on, no further than the size that was judged, and prints their checksums. */
export const stageFileScript = (name: string, { real, stamp, size }: Found, seconds: number): string =>
  script(
    checks,
    pass,
    stage(name, size, seconds),
    `open ${words([real, stamp])} || exit; set -C
    for ((at = 0; at < ${Math.ceil(size / pieceBytes)}; at++)); do pass 4>"$at" || exit; done
    [[ $(facts "$handle") == ${quote(stamp)} ]] || exit ${statuses.changed}`
  )

/** Succeeds if the shell sees a piece that the service wrote. The two may not share a user or a file system. */
export const seesScript = ({ path }: Piece): string => script(`[[ -f ${quote(path)} && -r ${quote(path)} ]]`)

/** A source for `writeScript`. */
export const joining = (pieces: ReadonlyArray<Piece>): string =>
  `(${pass}
  set -- ${words(pieces.flatMap(({ path, sum }) => [path, sum]))}
  while (($#)); do
    [[ -f $1 && ! -L $1 ]] && exec 3<"$1" && holds /proc/self/fd/3 "$1" || exit ${statuses.changed}
    sum=$(pass) || exit; [[ $sum == "$2 "* ]] || exit ${statuses.changed}; shift 2
  done)`

export const unstageScript = (name: string): string => script(`rm -rf "\${TMPDIR:-/tmp}"/${quote(name)}`)
