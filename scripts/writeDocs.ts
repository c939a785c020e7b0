import { writeFileSync } from "node:fs"
import { referencePages } from "./referencePages.js"

for (const [path, text] of Object.entries(referencePages)) writeFileSync(new URL(`../${path}`, import.meta.url), text)
