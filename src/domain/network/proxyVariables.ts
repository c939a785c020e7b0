/** The variables that send a program to the proxy. The sandbox's own servers stay direct. */
export const proxyVariables = (authority: string, hasNames: boolean): Array<readonly [string, string]> => [
  ...Object.entries({
    // Not `socks5://`, on which some libraries fail for want of an optional package. The port speaks it all the same.
    ALL_PROXY: `http://${authority}`,
    HTTP_PROXY: `http://${authority}`,
    HTTPS_PROXY: `http://${authority}`,
    NO_PROXY: "localhost,127.0.0.1,::1,0.0.0.0"
  }).flatMap(([name, value]) => [[name, value] as const, [name.toLowerCase(), value] as const]),
  ...(hasNames ? [] : [["NODE_USE_ENV_PROXY", "1"] as const])
]

/** A proxied sandbox's name files. They send every name to its own loopback, where `hermes` answers. */
export const nameFiles = (hostname: string): Readonly<Record<"hosts" | "resolv.conf", string>> => ({
  hosts: `127.0.0.1 localhost ${hostname}\n::1 localhost\n`,
  "resolv.conf": "nameserver 127.0.0.1\n"
})
