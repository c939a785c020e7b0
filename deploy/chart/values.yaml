# Built from deploy/Dockerfile. Required.
image: ""
imagePullSecrets: []

# Each replica is one gateway, with its own volume and its own profiles.
replicas: 1

# By name. `default` is on every replica, so with more than one, give it no bot.
#   work:
#     replica: 0            # which replica serves it
#     secret: work-env      # a Secret of yours whose key .env is the profile's .env
#     config: {}            # its config.yaml
profiles: {}

# The managed config.yaml: no profile can change these. The chart adds the backend, the namespace, multiplexing, the
# addresses to listen on and the drain timeout.
policy:
  network:
    mode: public
  security:
    allow_lazy_installs: false

# How long a stopping gateway gives its running turns and jobs.
drainSeconds: 60

sandboxes:
  # Default: RELEASE-sandboxes. Whoever can make a pod there can read its Secrets, so keep nothing else in it.
  namespace: ""
  createNamespace: true
  # The `hard` limits of a ResourceQuota, such as {pods: 500, requests.storage: 5Ti}.
  quota: {}

persistence:
  size: 10Gi
  storageClass: ""

resources:
  requests: { cpu: 250m, memory: 512Mi }
  limits: { memory: 2Gi }

# More variables of the gateway's process, as in a container's `env`.
env: []
nodeSelector: {}
tolerations: []
