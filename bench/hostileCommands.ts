type Maker = (size: number) => string

const times = (piece: string, size: number): string => piece.repeat(Math.floor(size / piece.length))

const numbered = (make: (at: number) => string, size: number): string =>
  Array.from({ length: size / make(99999).length }, (_, at) => make(at)).join("")

const around =
  (head: string, piece: string, tail = ""): Maker =>
  (size) =>
    head + times(piece, size - 64) + tail

const only = (piece: string): Maker => around("", piece)

/** Texts of about a given size that are hard on a parser, a pattern or an evaluator. They are only ever classified. */
export const hostile: Readonly<Record<string, Maker>> = {
  commands: only("a;"),
  risky: only("rm -rf a;"),
  pipes: around("", "a|", "a"),
  conditions: around("", "x=$x$y&&y=1||", "a"),
  arguments: around("rm ", "a/b "),
  flags: around("git push ", "-xyz "),
  assignments: (size) => `${numbered((at) => `v${at}=1 `, size - 8)}a`,
  appends: only("x+=abcdefgh;"),
  arrays: only("x+=(a);"),
  doubling: around("x=aaaaaaaa;", "x=$x$x;"),
  branches: (size) => numbered((at) => `if a; then x=${at}; cd ${at}; fi; $x $x;`, size),
  directories: only("cd a;"),
  writes: only("echo a >> f; sh f;"),
  links: (size) => numbered((at) => `ln -s l${at}/a l${at + 1};`, size),
  traps: only("trap a EXIT; exit;"),
  functions: (size) => `${numbered((at) => `f${at}(){ f${at + 1}; f${at + 1}; };`, size - 8)}f0`,
  loops: (size) => times(`${"for a in 1 2 3; do ".repeat(30)}b;${" done;".repeat(30)}`, size),
  braces: around("echo ", "{a,b}"),
  "open braces": around("echo ", "{a,"),
  "many braces": around("echo ", "{1..64} "),
  brackets: around("echo ", "["),
  subscripts: around("x=", "a["),
  stars: around("rm -rf /", "*/", "a"),
  slashes: around("rm -rf ", "/", "a"),
  parentheses: only("("),
  substitutions: only("$("),
  parameters: only("${a:-"),
  arithmetic: around("echo $((", "1+", "1))"),
  backquotes: only("`a` "),
  quotes: around("echo ", "'a'\"b\""),
  heredocs: only("cat <<E\na\nE\n"),
  "open heredocs": around("cat ", "<<E "),
  expansions: around("cat <<E\n", "$a $b\n", "E"),
  spaces: around("echo '", " ", "a' | xargs rm"),
  newlines: around("psql <<E\n", "\n", "a\nE"),
  sql: around("psql -c '", "with a alter table b ", "'"),
  python: around("python3 -c '", "open(system(", "'"),
  perl: around("perl -e '", "s/q{/ ", "'"),
  awk: around("awk '", "print a ", "'"),
  patterns: around("pkill -f '", "(.*)*[", "'"),
  format: around("printf '", "%s", "' a b | sh"),
  modes: around("chmod ", "ugoa", " a"),
  find: around("find . ", "-exec rm {} + "),
  "split strings": around("env -S '", "${", "'"),
  joiners: around("echo ", "👨\u200d")
}
