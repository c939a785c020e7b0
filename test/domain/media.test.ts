import { describe, expect, it } from "vitest"
import { findMediaTags, withoutSpans } from "../../src/domain/media/mediaTags.js"
import { safeName } from "../../src/domain/media/safeName.js"

describe("MEDIA tags", () => {
  const read = (text) => {
    const tags = findMediaTags(text)
    const spans = tags.map(({ start, readings }) => ({ start, end: readings[0].end }))
    return [withoutSpans(text, spans), ...tags.map(({ readings }) => readings[0].path)]
  }

  it.each([
    ["Here.\n\nMEDIA:/w/a.png\n\nBye.", "Here.\n\nBye.", "/w/a.png"],
    ["See MEDIA:/w/a.tar.gz. Thanks", "See. Thanks", "/w/a.tar.gz"],
    ["a MEDIA: ~/my chart é.png and more", "a and more", "~/my chart é.png"],
    [`MEDIA:"/w/it's (1).txt" done`, "done", "/w/it's (1).txt"],
    [`MEDIA:/w/it's "so".txt`, "", `/w/it's "so".txt`],
    ["**MEDIA:/w/a_b.pdf**\r\n- MEDIA:`/w/c d`\r\nend", "end", "/w/a_b.pdf", "/w/c d"],
    ["**MEDIA:** /out/a.png", "", "/out/a.png"],
    ["- __MEDIA__: `/w/a b` *MEDIA:* /w/c.png\nend", "end", "/w/a b", "/w/c.png"],
    ["See MEDIA: **/w/a.png** now", "See now", "/w/a.png"],
    ["MEDIA:/out/a.pngHere it is", "Here it is", "/out/a.png"],
    ["MEDIA:/out/my chart.pdf这是报告", "这是报告", "/out/my chart.pdf"],
    ["See MEDIA:/w/a.jsonl,and more", "See,and more", "/w/a.jsonl"],
    ["MEDIA:/w/a.pngFiles/my.jsFile.txt", "", "/w/a.pngFiles/my.jsFile.txt"],
    ["`MEDIA:/w/a.png`", "", "/w/a.png"],
    ["MEDIA:`/w/a b` and MEDIA:`/w/c`, not ``MEDIA:/w/`d``", "and, not ``MEDIA:/w/`d``", "/w/a b", "/w/c"],
    ["MEDIA:/a.pngMEDIA:/b.png", "", "/a.png", "/b.png"],
    ["报告MEDIA:/w/早报.pdf（7 KB）", "报告（7 KB）", "/w/早报.pdf"],
    ["MEDIA:/w/Makefile is like /w/b.mk", "is like /w/b.mk", "/w/Makefile"],
    ["MEDIA:out/chart.png", "", "out/chart.png"],
    ["1. Chart\n\n    MEDIA:/w/a.png", "1. Chart", "/w/a.png"],
    ["```\ncode\n```\nMEDIA:/w/a.png", "```\ncode\n```", "/w/a.png"]
  ])("%j", (text, ...expected) => {
    expect(read(text)).toEqual(expected)
  })

  it.each([
    ["MEDIA:/w/a.pnghere it is", "/w/a.png"],
    ["MEDIA:/w/a.parquetHere it is", "/w/a.parquet"],
    ["MEDIA:/w/a.pngHere it is", "/w/a.pngHere"]
  ])("%j may also mean %s, if the disk has that", (text, path) => {
    expect(findMediaTags(text)[0].readings).toContainEqual({ path, end: "MEDIA:".length + path.length })
  })

  it.each([
    "**SOCIAL MEDIA:** example.com",
    "```\nMEDIA:/w/a.png\n```\n",
    "~~~~md\n~~~\nMEDIA:/w/a.png\n",
    "Like so:\n\n    MEDIA:/w/a.png\n",
    "Write `MEDIA:/w/a.png` to send one.",
    "SOCIAL_MEDIA:/w/a.png MULTIMEDIA:/w/b.png",
    "MEDIA: the press, and MEDIA:https://example.com/a.png"
  ])("%j stays text", (text) => {
    expect(read(text)).toEqual([text])
  })

  it.each(["MEDIA:/a ", "MEDIA:</a", "`MEDIA:/a` MEDIA:/b ", "x\nMEDIA:/a"])("takes 201 from 1 MiB of %j", (unit) => {
    expect(read(unit.repeat(2 ** 20 / unit.length))).toHaveLength(1 + 201)
  })
})

it.each([
  ["../../.ssh/authorized_keys", "authorized_keys"],
  ["C:\\Users\\a\\Résumé 2.PDF", "Résumé_2.PDF"],
  ["-rf $(reboot)\n'.tar.gz", "rf_reboot_.tar.gz"],
  [".env", "env"],
  ["a\u202egnp.exe", "a_gnp.exe"],
  ["..", "file"],
  [`${"é".repeat(300)}.csv`, `${"é".repeat(75)}.csv`]
])("the attachment %j is named %j", (given, expected) => {
  expect(safeName(given)).toBe(expected)
})
