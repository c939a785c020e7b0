/** An absolute POSIX path for `path`, with `~`, `.` and `..` resolved as text. */
export const resolvePath = (path: string, from: { readonly cwd: string; readonly home: string }): string => {
  const full = /^~(\/|$)/.test(path) ? from.home + path.slice(1) : path.startsWith("/") ? path : `${from.cwd}/${path}`
  const parts: Array<string> = []
  for (const part of full.split("/")) {
    if (part === "..") parts.pop()
    else if (part !== "" && part !== ".") parts.push(part)
  }
  return `/${parts.join("/")}`
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1)

/** The last two parts of a path. */
export const lastTwo = (path: string): string => {
  const slash = path.lastIndexOf("/")
  return slash <= 0 ? path : path.slice(path.lastIndexOf("/", slash - 1) + 1)
}

export const isInside = (path: string, directory: string): boolean =>
  (path.length === directory.length || path[directory.length] === "/" || directory === "/") &&
  path.startsWith(directory)
