/** How the kernel's tables spell the addresses at which `localhost` reaches a server. */
const local: RegExp = /^(0+|(0{16}FFFF0000)?0100007F|0{24}01000000)$/

/** From the text of /proc/net/tcp and tcp6: the ports that have a server on `localhost`. */
export const listeningPorts = (tables: string): Set<number> =>
  new Set(
    [...tables.matchAll(/^ *\d+: ([\dA-F]+):([\dA-F]{4}) \S+ 0A /gm)]
      .filter(([, address = ""]) => local.test(address))
      .map(([, , port = ""]) => Number.parseInt(port, 16))
  )
