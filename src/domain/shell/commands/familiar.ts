import { isOneOf } from "./options.js"

const list = `echo printf grep egrep fgrep rg ag ack fd find locate man info tldr apropos whatis which whereis type command
  help cat less head tail ls tree cd pushd mkdir touch cp mv ln rm stat file wc sed awk jq yq sort diff tar zip unzip code open
  vi vim nano test [ tput stty export unset set alias read logger say git gh glab jj hg svn kubectl oc k helm terraform tofu
  terragrunt pulumi aws gcloud gsutil az docker podman nerdctl systemctl journalctl npm pnpm yarn bun pip uv poetry conda cargo
  go gem bundle composer brew apt apt-get dnf yum pytest unittest jest vitest mocha rspec playwright cypress curl wget psql
  mysql sqlite3 redis-cli ssh sudo env xargs time timeout nohup watch bash sh hermes history npx bunx uvx pydoc
  chmod chown du pgrep pkill killall`

/** Its operands are text, files or tests, or we know its verbs. What any other program does is guessed from its words. */
export const isFamiliar: (program: string) => boolean = isOneOf(list)
