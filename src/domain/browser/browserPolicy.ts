import type { TerminalPolicy } from "../policy/TerminalPolicy.js"

const made = new WeakMap<TerminalPolicy, TerminalPolicy>()

/** The browser is behind the proxy on every backend, so it is never `open`. It gets no credential. */
export const browserPolicy = (policy: TerminalPolicy): TerminalPolicy => {
  const { network } = policy
  const mode = network.mode === "open" ? "public" : network.mode
  const own = made.get(policy) ?? {
    ...policy,
    network: { ...network, mode, credentials: [], asks: !network.allowIsFixed }
  }
  made.set(policy, own)
  return own
}

/** A page's address. With no scheme it is taken to be `https`, and a loopback one `http`. */
export const pageUrl = (text: string): URL | undefined => {
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(text)
  const whole = hasScheme ? text : `${/^(localhost|127\.[\d.]+)\b/i.test(text) ? "http" : "https"}://${text}`
  const url = URL.canParse(whole) ? new URL(whole) : undefined
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined
}

/** Whether a tab shows something from the web, and no file or page of the browser's own. */
export const isWebContent = (url: string): boolean => /^(https?:|blob:|data:|about:blank|chrome-error:)/.test(url)
