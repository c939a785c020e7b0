import { expect, it } from "vitest"
import { isSecretFile } from "../../../src/domain/host/secretFiles.js"

const words = (text: string): Array<string> => text.trim().split(/\s+/)

it.each(
  words(`.env api/.env.local prod.env .envrc .dev.vars worker/.dev.vars.staging config/master.key config/credentials/production.key
    credentials.json Credentials.JSON service-account.json serviceAccountKey.json gcp-service-account.json id_ed25519
    client_secret_12.apps.json app-firebase-adminsdk-x1.json tls/key.pem localhost-key.pem privkey1.pem release.keystore
    AuthKey_AB.p8 .streamlit/secrets.toml .netrc`)
)("%s is a project's secret", (path) => expect(isSecretFile(path)).toBe(true))

it.each(
  words(`.env.example .dev.vars.example src/env.ts config/credentials.yml.enc credentials.json.example id_ed25519.pub cert.pem
    monkey.pem public.key jwt.pub.key public-key.pem android/app/debug.keystore package.json src/key.ts .npmrc`)
)("%s is not", (path) => expect(isSecretFile(path)).toBe(false))
