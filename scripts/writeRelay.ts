/** Compiles relay/ for each processor. The result is committed, so that an install needs no compiler. */
import { execFileSync } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { relayFolder, relaySourceHash } from "./relaySources.js"

const flags: ReadonlyArray<string> = `-Os -Wall -Wextra -Werror -static -nostdlib -ffreestanding -fno-pie -no-pie -s
  -fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-ident
  -Wl,--build-id=none,-z,noseparate-code,-z,norelro,-z,noexecstack`.split(/\s+/)

const compile = (machine: string): string => {
  const folder = mkdtempSync(`${tmpdir()}/hermes-relay-`)
  try {
    execFileSync(`${machine}-linux-gnu-gcc`, [...flags, "-o", `${folder}/relay`, "relay.c"], { cwd: relayFolder })
    return readFileSync(`${folder}/relay`, "base64")
  } finally {
    rmSync(folder, { recursive: true })
  }
}

writeFileSync(
  `${relayFolder}/../src/layers/network/relay/compiled.ts`,
  `/** Written by \`npm run relay\` from relay/. Do not edit it. */

export const sourceHash: string = "${relaySourceHash()}"

/** In base64, by the kernel's name for the processor. */
export const compiled: Readonly<Record<string, string>> = {
${["x86_64", "aarch64"].map((machine) => `  ${machine}:\n    "${compile(machine)}"`).join(",\n")}
}
`
)
