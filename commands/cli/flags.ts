// The flags that several commands share. A flag of one command stands in that command's file.
import type {FlagShape, FlagValues} from '../../src/text/flag-words.ts';

/** The UI's `:` refuses a flag that is `shellOnly`. */
export type Flag = FlagShape & {about: string; shellOnly?: true};
export type FlagTable = Record<string, Flag>;

export const GLOBAL_FLAGS = {
  kubeconfig: {value: 'FILE', about: 'The kubeconfig to use'},
  context: {value: 'NAME', repeats: true, about: 'The context to use; a command that only reads takes several'},
  'all-contexts': {about: 'Every context in the kubeconfig, side by side'},
  kuberc: {value: 'FILE', about: "kubectl's preferences, for their policy on credential plugins"},
  namespace: {value: 'NS', short: 'n', about: 'Limit to one namespace; without it, the whole cluster'},
  'all-namespaces': {short: 'A', about: 'The whole cluster, which is the default'},
  as: {value: 'USER', about: 'Impersonate a user'},
  'as-group': {value: 'GROUP', repeats: true, about: 'Impersonate a group; may be repeated'},
  'request-timeout': {value: 'TIME', about: 'How long to wait for the server, as in 10s (default 30s; 0 is no limit)'},
  output: {value: 'FORMAT', short: 'o', about: 'table, wide, json or yaml'},
  from: {value: 'PATH', repeats: true, about: 'Read a snapshot, manifests or a repository (file, folder, -) instead'},
  values: {value: 'FILE', repeats: true, about: 'A values file for the chart given to --from; may be repeated'},
  release: {value: 'NAMESPACE/NAME', about: 'The release of the chart given to --from (default default/release-name)'},
  'repo-url': {value: 'URL', repeats: true, about: 'Another URL by which Flux or Argo CD knows this repository'},
  with: {
    value: 'PATH',
    repeats: true,
    about: "Add a cloud's access lists, Rancher's users or a CSV of group,user (file, folder); may be repeated",
  },
  'no-cloud': {about: 'Do not ask EKS, GKE or AKS for its grants'},
  'read-only': {alias: 'readonly', about: 'Send no request that changes anything (also GATEHOUSE_READ_ONLY=1)'},
  help: {short: 'h', about: 'Show help'},
  version: {about: 'Show the version'},
} as const satisfies FlagTable;

export const WRITE_FLAGS = {
  'dry-run': {about: 'Show the plan only', states: {client: true, server: true, none: false}},
  yes: {short: 'y', about: 'Skip the confirmation'},
  force: {about: 'Confirm a dangerous step without typing its name'},
} as const satisfies FlagTable;

export const WAIT_FLAG = {
  wait: {about: 'Wait the 10 s that a deleted token still works, then end what it obtained (default true)'},
} as const satisfies FlagTable;

export const LOG_FLAGS = {
  log: {value: 'PATH', repeats: true, about: 'API server audit events (file, .gz, folder, -); may be repeated'},
  since: {value: 'TIME', about: 'Only events from then on: a duration ago, as in 24h, or an RFC 3339 time'},
  until: {value: 'TIME', about: 'Only events up to then'},
} as const satisfies FlagTable;

export const FILE_FLAG = {
  filename: {value: 'FILE', short: 'f', repeats: true, about: 'Manifests (file, folder, -); may be repeated'},
} as const satisfies FlagTable;

export const SUBRESOURCE_FLAG = {subresource: {value: 'NAME', about: 'A subresource, such as exec'}} as const;
export const ACCEPTED_FLAG = {
  accepted: {
    value: 'FILE',
    about: 'A file of findings that you have accepted, which are then left out',
    shellOnly: true,
  },
} as const;
export const KUBELETS_FLAG = {kubelets: {about: "Include each kubelet's configuration"}} as const;
export const ALL_FLAG = {all: {about: 'Also show grants that come with Kubernetes or with a known product'}} as const;

export const failOnFlag = (byDefault: string) =>
  ({
    'fail-on': {
      value: 'SEVERITY',
      choices: ['critical', 'high', 'medium', 'low', 'none'],
      about: `Exit 1 at this severity or a worse one (default ${byDefault})`,
      shellOnly: true,
    },
  }) as const;

type ValuesOf<Table extends FlagTable> = string extends keyof Table ? unknown : FlagValues<Table>;

/** The values of a command's own flags, and of those that the shared code reads. */
export type Flags<Own extends FlagTable = FlagTable> = ValuesOf<Own> &
  ValuesOf<typeof GLOBAL_FLAGS & typeof WRITE_FLAGS & typeof LOG_FLAGS & typeof FILE_FLAG>;
