import { readFileSync } from "node:fs"
import { BackendFailed } from "../../../domain/sandbox/BackendFailed.js"

export const failed = (reason: string): BackendFailed => new BackendFailed({ backend: "bubblewrap", reason })

const aboutNamespaces = /namespace|[ug]id[ _]map|setgroups|RTM_NEW|Operation not permitted/i

const isRestrictedByAppArmor = (): boolean => {
  try {
    return readFileSync("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").trim() === "1"
  } catch {
    return false
  }
}

const appArmorFix =
  "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Allow them for bwrap alone: " +
  "echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap " +
  "&& sudo apparmor_parser -r /etc/apparmor.d/bwrap"

/** `said` is what bwrap or the system gave as the cause. */
export const didNotStart = (said: string): BackendFailed => {
  const cause =
    said
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim()
      .slice(0, 400) || "bwrap exited at once"
  // Under AppArmor, bwrap makes its namespaces and is then denied its first step in them, whichever that is.
  const fix =
    (aboutNamespaces.test(said) || /permission denied/i.test(said)) && isRestrictedByAppArmor()
      ? appArmorFix
      : !aboutNamespaces.test(said)
        ? "Correct that and retry, or choose another backend."
        : "It needs user namespaces: set the sysctl user.max_user_namespaces above 0, and where it exists kernel.unprivileged_userns_clone to 1. In a container, allow them or choose another backend."
  return failed(`the sandbox did not start (${cause}). ${fix}`)
}
