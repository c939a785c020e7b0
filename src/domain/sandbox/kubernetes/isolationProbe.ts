/**
 * Shell text that tells whether a pod is cut off. It dials the cluster's own API server, which the kubelet names to every
 * container and which a pod with no NetworkPolicy can reach. It sends nothing.
 */

/**
 * Defines `is_blocked`. Its status is 0 if the packets are dropped or rejected, 1 if they arrive, and 2 if it cannot tell,
 * as with a bash that has no /dev/tcp. Then `said` has the cause.
 */
export const isolationProbe = `is_blocked() {
  said='the pod was not told the address of the API server'
  [ -n "$KUBERNETES_SERVICE_HOST" ] && [ -n "$KUBERNETES_SERVICE_PORT" ] || return 2
  read -r -t 1.5 said < <(exec 2>&1; LC_ALL=C; : 3<>"/dev/tcp/$KUBERNETES_SERVICE_HOST/$KUBERNETES_SERVICE_PORT" && echo open)
  [ $? -le 128 ] || return 0
  case $said in open) return 1 ;; *': connect: '*) return 0 ;; *) return 2 ;; esac
}`
