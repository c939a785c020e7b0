/** Cloud and infrastructure tools. */
import type { Call } from "../../shell/Fact.js"
import { sendsDelete } from "../operations/http.js"
import type { Rule } from "../Rule.js"

const terraform = "terraform tofu terragrunt"

/** The verb comes after any number of groups, and before the names. */
const verb = (verbs: string): string =>
  `(?!help )((?!(list|describe|show|get|read|view|search|logs?|run|call|create) )[a-z][\\w-]* |run ){0,5}(${verbs})`

const opensUp = ({ args }: Call): boolean =>
  args.some((arg) =>
    /(^|[=,:])(0\.0\.0\.0\/0|all(Authenticated)?Users|public-read(-write)?|roles\/(owner|editor)|Owner)\b/.test(arg)
  )

export const cloud: ReadonlyArray<Rule> = [
  {
    id: "cloud.destroy",
    key: "destroy infrastructure",
    reason: "Destroys infrastructure, or makes its tool forget it.",
    safer: "Read the plan first, as with terraform plan -destroy.",
    calls: [
      {
        programs: terraform,
        operands: "(run-all |run )?(destroy|state (rm|push|mv)|workspace delete|force-unlock|taint)"
      },
      { programs: terraform, operands: "(run-all )?apply", anyFlag: "-destroy -replace" },
      { programs: "pulumi", operands: "destroy|down|cancel|stack rm|state delete", noFlag: "--preview-only" },
      {
        programs: "cdk aws-cdk cdktf sam serverless sls sst amplify copilot azd",
        operands: "(\\w+ )?(destroy|delete|remove|down)"
      },
      { programs: "nomad", operands: "(job )?stop|node drain" }
    ],
    match: [
      "terraform -chdir=a destroy",
      "terraform apply -destroy",
      "tofu apply -destroy",
      "pulumi destroy -y",
      "npx cdk destroy"
    ],
    noMatch: ["terraform plan -destroy", "terraform destroy -help", "terraform state list"]
  },
  {
    id: "cloud.apply",
    key: "apply infrastructure changes unreviewed",
    reason: "Changes infrastructure with nobody reading the plan, which may replace or destroy parts of it.",
    safer: "Save a plan, read it, and apply that file.",
    routine: true,
    calls: [
      { programs: terraform, operands: "(run-all )?apply", anyFlag: "-auto-approve", noFlag: "-destroy" },
      { programs: "pulumi", operands: "up", anyFlag: "-y --yes --skip-preview" }
    ],
    match: ["terraform apply -auto-approve"],
    noMatch: ["terraform plan -out=a.plan"]
  },
  {
    id: "cloud.delete",
    key: "delete cloud resources",
    reason: "Deletes or stops resources in a hosted service.",
    safer: "Check the account, and describe the resource first.",
    calls: [
      {
        programs: "aws",
        operands:
          "\\S+ ((batch-)?(delete|terminate|deregister|purge|stop|reboot|release|disable)(-\\S+)?|schedule-key-deletion|close-account)|s3 (rm|rb)"
      },
      { programs: "aws", operands: "s3 sync", anyFlag: "--delete" },
      {
        programs: "gsutil s3cmd s5cmd mc bq azcopy rbd rados ceph",
        operands: "(?!alias )(\\w+ ){0,2}(rm|rb|del|remove)",
        noFlag: "-n"
      },
      { programs: "hdfs hadoop", test: ({ args }) => args.some((arg) => /^-(rmr?|format|expunge)$/.test(arg)) },
      {
        programs: "gsutil gcloud",
        operands: "(storage )?rsync",
        anyFlag: "-d --delete-unmatched-destination-objects",
        noFlag: "-n"
      },
      {
        programs: "gcloud az",
        operands: `(?!config|components|extension)${verb("delete(-batch)?|destroy|purge|rm|stop|reset|deallocate")}`
      },
      {
        programs:
          "doctl hcloud linode-cli openstack oci ibmcloud scw vultr-cli fly flyctl wrangler vercel netlify firebase supabase railway pscale turso neonctl vault",
        operands: verb("(\\w+:)*(delete|destroy|terminate|rm|remove|purge)")
      },
      { programs: "heroku", operands: "(\\w+:)?(destroy|delete|reset)" },
      { programs: "vault", operands: "operator seal|(secrets|auth|audit) disable|(token|lease) revoke" },
      { programs: "gh glab", operands: "(repo|release|secret|issue|ssh-key|project|gist) (delete|archive)" },
      { programs: "gh glab", operands: "api", test: sendsDelete },
      { programs: "curl http https xh", test: sendsDelete },
      { programs: "npm pnpm yarn cargo gem", operands: "unpublish|yank" }
    ],
    match: [
      "aws ec2 terminate-instances --instance-ids i-1",
      "aws s3 rb s3://a",
      "gcloud sql instances delete a",
      "az group delete -n a",
      "gh repo delete a/b",
      "http -a me:pw DELETE :9200/logs",
      "curl -X DELETE localhost:7700/indexes/a"
    ],
    noMatch: [
      "aws ec2 terminate-instances --dry-run",
      "aws s3 rm help",
      "aws s3 ls",
      "gcloud scheduler jobs create http purge",
      "gcloud config configurations delete a",
      "curl -X DELETE localhost:3000/a/1"
    ]
  },
  {
    id: "cloud.access",
    key: "widen access to cloud resources",
    reason: "Gives out rights or keys, or opens a resource to everyone.",
    safer: "Grant the least that the task needs.",
    calls: [
      {
        programs: "aws",
        operands:
          "iam ((attach|put|detach)-\\S+|add-user-to-group|(create|update)-(access-key|login-profile|assume-role-policy))|s3api put-bucket-policy"
      },
      {
        programs: "aws gcloud gsutil az doctl supabase",
        test: (call) => opensUp(call) && !call.options.operands.some((word) => /^(describe|list|get|show)/.test(word))
      },
      { programs: "gcloud", operands: "iam service-accounts keys create|.* set-iam-policy" },
      { programs: "gh", operands: "repo edit", test: ({ args }) => args.some((arg) => /(^|=)public$/.test(arg)) }
    ],
    match: ["aws iam attach-user-policy --user-name a", "gsutil iam ch allUsers:objectViewer gs://a"],
    noMatch: ["aws iam list-users"]
  }
]
