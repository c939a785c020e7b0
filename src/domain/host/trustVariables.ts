/** The variables by which programs find the certificates that they trust. */

/** Each replaces the system's roots, so its file holds those too. OpenSSL, Go, Ruby and uv read the first. */
export const bundleVariables: ReadonlyArray<string> = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "NPM_CONFIG_CAFILE",
  "CARGO_HTTP_CAINFO"
]

/** A CA file that one of these names would lose to the variables, so the bundle holds it too. */
export const trustSettingFiles: ReadonlyArray<string> = [
  "{/etc,/usr/etc,/usr/local/etc}/npmrc",
  "/etc/{pip.conf,gitconfig}",
  "~/{.npmrc,.config/pip/pip.conf,.pip/pip.conf,.gitconfig,.config/git/config,.cargo/config.toml}"
]

/** Each adds to the program's own roots. */
export const extraVariables: ReadonlyArray<string> = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"]

export const trustVariables = (folder: string): Array<readonly [string, string]> => [
  ...bundleVariables.map((name) => [name, `${folder}/bundle.pem`] as const),
  ...extraVariables.map((name) => [name, `${folder}/extra.pem`] as const)
]
