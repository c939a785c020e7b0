import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import { EditorFailed } from "../../domain/config/errors.js"
import type { Editor } from "../../services/config/Editor.js"
import type { Launch } from "../../services/Launch.js"
import { replaceFile, writeTarget } from "../os/replaceFile.js"

export const make = ({ environment }: Launch["Type"]): Editor["Type"] => ({
  open: (path) =>
    Effect.gen(function* () {
      const editor = environment.VISUAL || environment.EDITOR || "vi"
      // Creating it here is what makes it private.
      if (!existsSync(path)) yield* replaceFile(yield* writeTarget(path), "")
      // The variable is shell text (`code --wait`). The path is an argument, and stays text.
      const { status } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], {
        stdio: "inherit",
        env: environment
      })
      if (status === 0) return
      return yield* new EditorFailed({ editor, reason: status === 127 ? "was not found" : "did not exit cleanly" })
    })
})
