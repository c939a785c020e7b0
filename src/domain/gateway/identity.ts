import { platformKind } from "../config/platformNames.js"

export const plainId = (platform: string, written: string): string =>
  platformKind(platform)?.plainId?.(written.trim()) ?? written.trim()

export const sameId = (platform: string, left: string, right: string): boolean => {
  const id = plainId(platform, left)
  return id !== "" && id === plainId(platform, right)
}
