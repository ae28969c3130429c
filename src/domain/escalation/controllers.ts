// Controllers that act for whoever writes their custom resource, one row each.

export type KnownController = {
  id: string;
  product: string;
  /** Each list is a way in: all of its types must be writable. */
  writes: string[][];
  /** The account that acts. The product counts as installed where such an account may watch the first type. */
  account: RegExp;
  /** The resource counts only in the controller's own namespace, or only in this one. */
  only?: 'beside the controller' | 'fleet-local';
  /** What the writer gets: the controller's rights, any account of a namespace, or a namespace's stored tokens. */
  gives:
    | 'its account'
    | 'cluster-admin'
    | "the resource's accounts"
    | "the controller's accounts"
    | 'any account'
    | "the resource's Secrets";
  unless: string;
  source: string;
};

const types = (group: string, ...ways: string[]): string[][] =>
  ways.map(way => way.split('+').map(type => `${type}.${group}`));

const FLUX = {
  product: 'Flux',
  gives: 'its account',
  unless: 'its controller runs with --default-service-account',
  source: 'fluxcd/website: content/en/flux/installation/configuration/multitenancy.md',
} as const;
const EXTERNAL_SECRETS = {
  product: 'external-secrets',
  account: /external-secrets$|(^|-)eso$/,
  unless: 'its chart has rbac.serviceAccountTokenCreate: false',
  source: 'external-secrets/external-secrets: docs/guides/security-best-practices.md',
};

export const CONTROLLERS: readonly KnownController[] = [
  {
    ...FLUX,
    id: 'flux-kustomization',
    writes: types('kustomize.toolkit.fluxcd.io', 'kustomizations'),
    account: /^kustomize-controller$/,
  },
  {
    ...FLUX,
    id: 'flux-helm-release',
    writes: types('helm.toolkit.fluxcd.io', 'helmreleases'),
    account: /^helm-controller$/,
  },
  {
    id: 'argo-cd',
    product: 'Argo CD',
    writes: types('argoproj.io', 'applications', 'applicationsets'),
    account: /application-controller$/,
    only: 'beside the controller',
    gives: 'its account',
    unless: 'every AppProject is restricted, or syncs impersonate an account',
    source: 'argoproj/argo-cd: docs/operator-manual/app-any-namespace.md',
  },
  {
    id: 'argo-workflows',
    product: 'Argo Workflows',
    writes: types('argoproj.io', 'workflows', 'cronworkflows'),
    account: /^argo$|workflow-controller$/,
    gives: "the resource's accounts",
    unless: 'workflowRestrictions.templateReferencing is set',
    source: 'argoproj/argo-workflows: docs/workflow-restrictions.md',
  },
  {
    id: 'tekton',
    product: 'Tekton',
    writes: types('tekton.dev', 'taskruns', 'pipelineruns'),
    account: /^tekton-pipelines-controller$/,
    gives: "the resource's accounts",
    unless: 'admission limits the accounts of runs',
    source: 'tektoncd/pipeline: docs/taskruns.md',
  },
  {
    id: 'crossplane',
    product: 'Crossplane',
    writes: types('pkg.crossplane.io', 'providers+deploymentruntimeconfigs', 'functions+deploymentruntimeconfigs'),
    account: /^crossplane$/,
    gives: "the controller's accounts",
    unless: 'it runs with --enable-deployment-runtime-configs=false',
    source: 'crossplane/docs: content/master/packages/providers.md',
  },
  {
    id: 'kyverno',
    product: 'Kyverno',
    writes: types('kyverno.io', 'clusterpolicies'),
    account: /^kyverno(-background-controller)?$/,
    gives: 'its account',
    unless: 'its background controller is off',
    source: 'kyverno/website: content/en/docs/installation/customization.md',
  },
  {
    id: 'velero',
    product: 'Velero',
    writes: types('velero.io', 'restores+backupstoragelocations'),
    account: /(^|-)velero(-server)?$/,
    only: 'beside the controller',
    gives: 'its account',
    unless: 'it cannot reach a bucket of the writer',
    source: 'vmware-tanzu/velero: pkg/install/resources.go',
  },
  {
    ...EXTERNAL_SECRETS,
    id: 'external-secrets',
    writes: types('external-secrets.io', 'secretstores+externalsecrets'),
    gives: "the resource's accounts",
  },
  {
    ...EXTERNAL_SECRETS,
    id: 'external-secrets-cluster',
    writes: types('external-secrets.io', 'clustersecretstores+externalsecrets'),
    gives: 'any account',
  },
  {
    id: 'cert-manager',
    product: 'cert-manager',
    writes: types('cert-manager.io', 'issuers'),
    account: /cert-manager$/,
    gives: "the resource's Secrets",
    unless: 'it cannot reach a server of the writer',
    source: 'cert-manager/website: content/docs/devops-tips/threat-modelling.md',
  },
  {
    id: 'fleet',
    product: 'Fleet',
    writes: types('fleet.cattle.io', 'gitrepos', 'bundles'),
    account: /^fleet-agent$/,
    only: 'fleet-local',
    gives: 'its account',
    unless: 'a GitRepoRestriction limits its accounts',
    source: 'rancher/fleet-docs: docs/namespaces.md',
  },
  {
    id: 'k3s-helm-chart',
    product: 'k3s',
    writes: types('helm.cattle.io', 'helmcharts'),
    // It runs inside the server, and binds each chart's job to cluster-admin.
    account: /^helm-(?!controller$)/,
    gives: 'cluster-admin',
    unless: "the server's Helm controller is disabled",
    source: 'k3s-io/helm-controller: pkg/controllers/chart/chart.go',
  },
  {
    id: 'olm',
    product: 'OLM',
    writes: types('operators.coreos.com', 'subscriptions+catalogsources'),
    account: /^olm-operator-serviceaccount$/,
    gives: 'its account',
    unless: 'the namespace has no OperatorGroup, or one with a serviceAccountName',
    source: 'operator-framework/olm-docs: content/en/docs/advanced-tasks/operator-scoping-with-operatorgroups.md',
  },
];
