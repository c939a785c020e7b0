/** An absolute POSIX path for `path`, with `~`, `.` and `..` resolved as text. */
export const resolvePath = (path: string, from: { readonly cwd: string; readonly home: string }): string => {
  const full = /^~(\/|$)/.test(path) ? from.home + path.slice(1) : path.startsWith("/") ? path : `${from.cwd}/${path}`
  if (full.startsWith("/") && !/\/\.{0,2}(\/|$)/.test(full)) return full
  const parts: Array<string> = []
  for (const part of full.split("/")) {
    if (part === "..") parts.pop()
    else if (part !== "" && part !== ".") parts.push(part)
  }
  return `/${parts.join("/")}`
}

/** Where the part that ends at `end` starts. A loop, since `lastIndexOf` leaves compiled code and parts are short. */
const partStart = (path: string, end: number): number => {
  let start = end
  while (start > 0 && path.charCodeAt(start - 1) !== 0x2f) start--
  return start
}

export const baseName = (path: string): string => path.slice(partStart(path, path.length))

/** The last two parts of a path. */
export const lastTwo = (path: string): string =>
  path.slice(partStart(path, Math.max(partStart(path, path.length) - 1, 0)))

export const isInside = (path: string, directory: string): boolean =>
  (path.length === directory.length || path[directory.length] === "/" || directory === "/") &&
  path.startsWith(directory)
