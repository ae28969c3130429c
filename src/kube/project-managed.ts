// Who wrote an object and who will write it again. Anyone who can write the object can write these marks too.
import type {Metadata} from './fields.ts';
import type {Labels, ManagedBy} from './objects.ts';

type Marks = {labels: Labels; annotations: Labels};

const NONE: Labels = {};
const pair = (marks: Labels, prefix: string): string | undefined =>
  marks[`${prefix}name`] && [marks[`${prefix}namespace`], marks[`${prefix}name`]].filter(Boolean).join('/');

/** The outermost tool first: a Flux HelmRelease leaves Helm's marks as well. */
const TOOLS: {tool: string; kind: string; nameIn(marks: Marks): string | undefined}[] = [
  {tool: 'Flux', kind: 'HelmRelease', nameIn: ({labels}) => pair(labels, 'helm.toolkit.fluxcd.io/')},
  {tool: 'Flux', kind: 'Kustomization', nameIn: ({labels}) => pair(labels, 'kustomize.toolkit.fluxcd.io/')},
  {
    tool: 'Argo CD',
    kind: 'Application',
    nameIn: ({labels, annotations}) =>
      annotations['argocd.argoproj.io/tracking-id']?.split(':')[0] ?? labels['argocd.argoproj.io/instance'],
  },
  {tool: 'Helm', kind: 'release', nameIn: ({annotations}) => pair(annotations, 'meta.helm.sh/release-')},
  {tool: 'OLM', kind: 'ClusterServiceVersion', nameIn: ({labels}) => labels['olm.owner']},
  {tool: 'Rancher', kind: 'object set', nameIn: ({annotations}) => pair(annotations, 'objectset.rio.cattle.io/owner-')},
  {
    tool: 'the addon manager',
    kind: 'addon',
    nameIn: ({labels}) => (labels['addonmanager.kubernetes.io/mode'] === 'Reconcile' ? '' : undefined),
  },
];

/** Times are whole seconds, so of two entries in one second the later in the list is taken. */
export function lastManager(metadata?: Metadata): string | undefined {
  let last: {manager?: string; time?: string} | undefined;
  for (const entry of metadata?.managedFields ?? [])
    if (!entry.subresource && (entry.time ?? '') >= (last?.time ?? '')) last = entry;
  return last?.manager;
}

/** When someone other than its maker last changed it. Without a second field manager, that cannot be told. */
export function editedAt(metadata?: Metadata): string | undefined {
  const entries = metadata?.managedFields ?? [];
  return entries.length > 1
    ? entries
        .flatMap(({time}) => time ?? [])
        .sort()
        .at(-1)
    : undefined;
}

export function managedBy(metadata?: Metadata): ManagedBy | undefined {
  const controller = metadata?.ownerReferences?.find(owner => owner.controller);
  if (metadata?.labels || metadata?.annotations) {
    const marks = {labels: metadata.labels ?? NONE, annotations: metadata.annotations ?? NONE};
    for (const {tool, kind, nameIn} of TOOLS) {
      const name = nameIn(marks);
      if (name !== undefined) return {tool, kind, name};
    }
    // Argo CD's older tracking label is a common one, so it counts only with Argo CD as the writer.
    if (metadata.managedFields?.some(({manager}) => manager?.startsWith('argocd-')))
      return {tool: 'Argo CD', kind: 'Application', name: marks.labels['app.kubernetes.io/instance'] ?? ''};
    if (marks.labels['app.kubernetes.io/managed-by'] === 'Helm')
      return {tool: 'Helm', kind: 'release', name: marks.labels['app.kubernetes.io/instance'] ?? ''};
  }
  return controller && {tool: 'a controller', kind: controller.kind ?? '', name: controller.name ?? ''};
}

export function productOf(metadata?: Metadata): string | undefined {
  const labels = metadata?.labels;
  return (
    labels?.['app.kubernetes.io/part-of'] ?? labels?.['app.kubernetes.io/name'] ?? labels?.app ?? labels?.['k8s-app']
  );
}
