import { existsSync, readFileSync } from "node:fs"
import type { Profile } from "../../domain/host/Profile.js"

const cgroupOfInit = (): string => {
  try {
    return readFileSync("/proc/1/cgroup", "utf8")
  } catch {
    return ""
  }
}

/** Whether this process runs in a container, where only the profile may persist, and the profile has a `home/`. */
export const hasContainerHome = ({ directory }: Profile, environment: Readonly<Record<string, string>>): boolean =>
  existsSync(`${directory}/home`) &&
  (Boolean(environment.KUBERNETES_SERVICE_HOST) ||
    ["/.dockerenv", "/run/.containerenv"].some(existsSync) ||
    /docker|podman|kubepods|\/lxc\//.test(cgroupOfInit()))
