import { lastValue } from "../../shell/commands/options.js"
import type { Rule } from "../Rule.js"

const kubectl = "kubectl oc k"

export const kubernetes: ReadonlyArray<Rule> = [
  {
    id: "kubernetes.delete",
    key: "delete Kubernetes resources",
    reason: "Deletes resources in a cluster.",
    safer: "Check the context, and run it with --dry-run=client first.",
    calls: [
      { programs: kubectl, operands: "delete" },
      { programs: kubectl, operands: "apply|replace", anyFlag: "--prune --force" },
      { programs: "helm helmfile", operands: "uninstall|un|delete|del|destroy" },
      {
        programs: "eksctl kops kind k3d minikube flux argocd skaffold istioctl",
        operands: "(\\w+ )?(delete|uninstall)"
      },
      { programs: "kubeadm talosctl", operands: "reset" }
    ],
    match: [
      "kubectl -n prod delete pod a",
      "helm uninstall a",
      "kubectl delete ns a --dry-run=none",
      "eksctl delete cluster a"
    ],
    noMatch: ["kubectl delete pod a --dry-run=client", "kubectl auth can-i delete pods", "kubectl apply -f a.yml"]
  },
  {
    id: "kubernetes.disrupt",
    key: "disrupt Kubernetes workloads",
    reason: "Takes running workloads down, or rolls them back.",
    safer: "Check the context, and run it with --dry-run=client first.",
    routine: true,
    calls: [
      { programs: kubectl, operands: "(adm )?(drain|cordon)|rollout (undo|restart)|taint .*NoExecute" },
      { programs: kubectl, operands: "scale", test: ({ options }) => lastValue(options, "--replicas") === "0" },
      {
        programs: kubectl,
        operands: "patch",
        test: ({ args }) => args.some((arg) => /replicas"?(, ?"value")?: ?0\b/.test(arg))
      },
      { programs: "helm", operands: "rollback" },
      { programs: "helm", operands: "upgrade", anyFlag: "--force --force-replace --reset-values" }
    ],
    match: ["kubectl drain node-1", "kubectl scale deploy a --replicas=0"],
    noMatch: ["kubectl scale deploy a --replicas 3", "kubectl rollout status deploy/a"]
  },
  {
    id: "kubernetes.admin",
    key: "grant cluster-admin",
    reason: "Gives an account every right in the cluster.",
    calls: [
      {
        programs: kubectl,
        operands: "create|adm",
        test: ({ args }) => args.some((arg) => /(^|=)cluster-admin$/.test(arg))
      }
    ],
    match: ["kubectl create clusterrolebinding a --clusterrole=cluster-admin --user=b"],
    noMatch: ["kubectl describe clusterrole cluster-admin"]
  }
]
