export interface WebRequest {
  readonly url: string
  /** With a body, the method is POST. */
  readonly body?: string
  /** In lower case. All but `accept` count as credentials, and stay with the URL's origin. */
  readonly headers?: Readonly<Record<string, string>>
  /**
   * The URL's origin comes from the operator's settings, not from a model or a remote party. It may then be a private
   * address, though not a metadata one, and hold a secret. Its redirects get no such leave.
   */
  readonly configured?: boolean
  /** Of the body, before and after decompression. Default: 5 MiB. */
  readonly maxBytes?: number
  /** For all of it, lookups and redirects included. Default: 60. */
  readonly seconds?: number
}

/** Of any status but a redirect's. */
export interface WebResponse {
  /** Where the redirects ended. */
  readonly url: string
  readonly status: number
  readonly headers: Readonly<Record<string, string | undefined>>
  readonly body: Uint8Array
}

export interface Page {
  readonly title: string
  readonly text: string
}

export const methodOf = ({ body }: WebRequest): string => (body === undefined ? "GET" : "POST")
