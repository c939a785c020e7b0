import { expect, it } from "vitest"
import { describeChanges } from "../../../src/domain/sandbox/preview/describePreview.js"

const numbered = (start, count) => Array.from({ length: count }, (_, index) => `${start}${index}`)

const lines = (paths, room) =>
  describeChanges({ changes: paths.map((path) => ({ path, change: "deleted" })), gaps: [] }, room)
    .slice(1)
    .map((line) => line.replace("  deleted  ", ""))

it.each([
  ["lists all that fit", ["a/b", "a/c", "d"], ["a/b", "a/c", "d"]],
  [
    "folds the large folder, and names the few files",
    [...numbered("big/", 1500), "s/a", "s/b"],
    ["big/ (1,500 files)", "s/a", "s/b"]
  ],
  ["names the deepest folder that holds them all", numbered("a/b/c/", 9), ["a/b/c/ (9 files)"]],
  ["keeps git's folder closed", [...numbered(".git/refs/", 4), ".git/HEAD", "a"], [".git/ (5 files)", "a"]],
  ["names a folder whose mode changes apart from its files", ["a/", ...numbered("a/b/", 5)], ["a/", "a/b/ (5 files)"]],
  ["counts what has no room", [...numbered("f", 5), ...numbered("z/", 3)], ["f0", "f1", "f2", "f3", "… and 4 more"]],
  ["escapes what could forge a line", ["a\n\x1b[2J\udcff"], ["a\\n\\u001b[2J\\udcff"]]
])("a preview's summary %s", (_, paths, expected) => expect(lines(paths, 4)).toEqual(expected))

it("an incomplete preview says so even where it saw no change", () => {
  expect(describeChanges({ changes: [], gaps: ["it failed"] }, 4)).toEqual([
    "Preview (incomplete): no changes in the project."
  ])
})
