/**
 * Brings a remote `~/.hermes` in line with the granted files. Each file that it writes gets a record beside it, with the
 * path and the digests that are ours. A file that matches no record is someone else's, and is left alone.
 */
import { createHash } from "node:crypto"
import { remoteRecords } from "../../../domain/sandbox/credentialPaths.js"
import { quote } from "../../../domain/text/shellWords.js"
import type { Credential } from "./readCredentials.js"

export const digestOf = (data: Uint8Array | string): string => createHash("sha256").update(data).digest("hex")

/** The script comes on stdin, and only builtins handle a file's content, so it is in no process's arguments. */
export const syncArgv: ReadonlyArray<string> = [
  "env",
  "BASH_ENV=",
  "bash",
  "--noprofile",
  "--norc",
  "-c",
  'eval "$(cat)"'
]

/** `put` writes the record first, with the old digest too, so that the file is ours wherever it is cut off. */
const functions = `
say() { printf '\\n%s %s %s\\n' "$mark" "$1" "$2"; }
look() {
  now=none ours= at=
  if [[ -L $1 || -e $1 ]]; then
    now=other
    if [[ -f $1 ]]; then now=$({ sha256sum || shasum -a 256; } <"$1"); now=\${now%% *}; now=\${now:-other}; fi
  fi
  [[ -f $2 ]] && { read -r ours; IFS= read -r at; } <"$2"
  [[ ! -L $1 && " $ours " == *" $now "* && $now != none ]]
}
put() {
  local file=$base/$2 record=$records/$1 draft=$records/.$1.$$
  if look "$file" "$record"; then [[ $now == "$3" ]] && return
  elif [[ $now != none ]]; then [[ $now == "$3" ]] || say foreign "$2"; return
  fi
  mkdir -p "$records" "\${file%/*}" &&
    printf '%s\\n' "$3 $now" "$2" >"$draft" && mv -f "$draft" "$record" &&
    printf %b "$4" >"$draft" && chmod 400 "$draft" && mv -f "$draft" "$file" ||
    { rm -f "$draft"; say unwritten "$2"; }
}
withdraw() {
  local record path
  for record in "$records"/*; do
    [[ -f $record && "$kept " != *" \${record##*/} "* ]] || continue
    { read -r path; IFS= read -r path; } <"$record"
    if look "$base/$path" "$record"; then rm -f "$base/$path" || { say stuck "$path"; continue; }
    elif [[ $now != none ]]; then say left "$path"
    fi
    rm -f "$record"
  done
  [[ -n $kept ]] || rmdir "$records" "\${records%/*}"
}`

/** For `printf %b`, which can write a NUL. */
const escaped = (content: Buffer): string =>
  `'${content.toString("latin1").replace(/[^ -~]|['\\]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}'`

const nameOf = (path: string): string => digestOf(path).slice(0, 32)

/** It is one compound command, so a script that arrives in part does nothing. `owner` and `mark` are hexadecimal. */
export const syncScript = (owner: string, mark: string, files: ReadonlyArray<Credential>): string =>
  [
    "{ exec 2>/dev/null; umask 077; export LC_ALL=C",
    `mark=${mark} base=~/.hermes kept=${files.map(({ path }) => `\\ ${nameOf(path)}`).join("")}`,
    `records=$base/${remoteRecords}/${owner}`,
    functions,
    "type sha256sum >/dev/null || type shasum >/dev/null || { say unfit; exit; }",
    "withdraw",
    ...files.map(({ path, content }) => `put ${nameOf(path)} ${quote(path)} ${digestOf(content)} ${escaped(content)}`),
    "say done; }\n"
  ].join("\n")
