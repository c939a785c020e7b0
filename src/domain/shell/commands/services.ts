/** Programs that administer a live service, a cloud account or a device. */
import { isOneOf } from "./options.js"

const isListed =
  isOneOf(`aws gcloud gsutil bq cbt az azd doctl hcloud openstack oci ibmcloud scw civo exo aliyun yc linode
  fly flyctl heroku railway render vercel netlify firebase supabase modal kamal dokku cf eb amplify convex databricks snow
  gh glab tea circleci travis drone woodpecker tkn argo argocd flux spin gitlab-runner gitlab-rake buildkite-agent
  vault bao op bw bws doppler infisical chamber pass gopass akeyless conjur auth0 okta certbot kcadm.sh
  nats nsc rpk confluent kcl celery temporal tctl airflow prefect
  pscale turso neon atlas influx nodetool cockroach mongocli drizzle-kit
  algolia solr curator meilisearch typesense
  mc mcli s3cmd s5cmd azcopy b2 rclone ceph rbd rados gluster skopeo crane oras
  restic borg borgmatic kopia velero duplicity pgbackrest barman wal-g tmutil
  cli53 pdnsutil rndc dnscontrol cloudflared wrangler fastly akamai
  splunk dog datadog-ci newrelic pd amtool mimirtool cortextool
  stripe braintree square paypal paddle twilio sendgrid mailgun postmark resend
  deck kong apigeecli tyk consul nomad boundary caddy traefik
  ldcli flipt unleash flagsmith statsig
  virsh vboxmanage govc qm pct knife dmsetup nvme stratis linkerd cilium rancher tailscale`)

/** What such programs are commonly called. */
const named = /^(kafka-|pulsar-|rabbitmq)|[a-z\d](ctl|adm|admin|[-_]cli)$/

/** They are named alike, and other rules know their words. */
const others = /^(kubectl|systemctl|journalctl|launchctl|sysctl|(redis|valkey|keydb)-cli|nerdctl|crictl|udevadm|mdadm)$/

export const isServiceClient = (program: string): boolean =>
  isListed(program) || (named.test(program) && !others.test(program))
