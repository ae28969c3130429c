// Flux's Kustomizations and HelmReleases, as its controllers apply them.
import type {Manifest} from '../../kube/ref.ts';
import {withMoreInputs} from '../../kube/unread.ts';
import {when} from '../../util/collections.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {joined, unreadObject} from '../files/reading.ts';
import {isChart, isFile, isFolder} from './checkout.ts';
import {type Deployed, type Deployer, NOT_FOLLOWED, onlyGaps, type Surroundings} from './deployer.ts';
import {fieldsAt, listAt, textAt, textsAt, valueAt} from './fields.ts';
import {buildChart, type Release} from './helm.ts';
import {otherSource} from './identity.ts';
import {buildFolder, joinedBuilds, withLabels} from './kustomize.ts';
import {entriesOf, substituted, withGapForUnknown} from './substitution.ts';

/** `flux bootstrap` makes this GitRepository for the repository itself, and it is often in no file. */
const OWN_SOURCE = 'flux-system';

type Source = {kind: string; name?: string; object?: Manifest};

function sourceAt(manifest: Manifest, path: string, {find}: Surroundings): Source {
  const reference = valueAt(manifest, path);
  const [kind = 'source', name] = [textAt(reference, 'kind'), textAt(reference, 'name')];
  return {kind, name, object: find(kind, textAt(reference, 'namespace') ?? manifest.metadata.namespace, name)};
}

/** Why the source is not this checkout, as the end of a sentence. */
function whyElsewhere({kind, name, object}: Source, {repository}: Surroundings): string | undefined {
  if (kind !== 'GitRepository') return `comes from ${kind} ${name}, and nothing is fetched`;
  if (!repository) return NOT_FOLLOWED;
  if (!object) return name === OWN_SOURCE ? undefined : `comes from GitRepository ${name}, which is in no file`;
  const revision = ['commit', 'name', 'semver', 'tag', 'branch'].map(field => textAt(object, `spec.ref.${field}`));
  const url = textAt(object, 'spec.url') ?? '';
  // A copy of the files, or a clone of a mirror, has no remote to compare with.
  const isOwn = name === OWN_SOURCE && repository.identity.urls.length === 0;
  const other = isOwn ? undefined : otherSource(repository.identity, url, revision.find(Boolean));
  return other && `comes from ${other}`;
}

const isAwaited = ({kind, name, object}: Source): boolean => kind === 'GitRepository' && !object && name !== OWN_SOURCE;

const referred = (manifest: Manifest, path: string, {find}: Surroundings): (Manifest | undefined)[] =>
  listAt(manifest, path).map(at => find(textAt(at, 'kind') ?? '', manifest.metadata.namespace, textAt(at, 'name')));

const destinationOf = (manifest: Manifest): string | undefined =>
  textAt(manifest, 'spec.kubeConfig.secretRef.name') ?? textAt(manifest, 'spec.kubeConfig.configMapRef.name');

const VARIABLE_SOURCES = 'spec.postBuild.substituteFrom';

async function deployKustomization(located: Located, surroundings: Surroundings): Promise<Deployed> {
  const {manifest} = located;
  const source = sourceAt(manifest, 'spec.sourceRef', surroundings);
  const elsewhere = whyElsewhere(source, surroundings);
  const targetNamespace = textAt(manifest, 'spec.targetNamespace');
  const inputs = [source.object?.spec, referred(manifest, VARIABLE_SOURCES, surroundings)];
  const details = {installsInto: targetNamespace, inputs};
  const {workshop} = surroundings.repository ?? {};
  if (elsewhere || !workshop) return onlyGaps(unreadObject(located, elsewhere ?? NOT_FOLLOWED, details));
  const given = textAt(manifest, 'spec.path') ?? '.';
  const {path: folder, why = 'is no folder'} = workshop.checkout.fromTop(given);
  if (!folder || !isFolder(folder))
    return onlyGaps(unreadObject(located, `names ${given}, which ${why}`, {...details, isBroken: true}));
  const edits = {
    namespace: targetNamespace,
    namePrefix: textAt(manifest, 'spec.namePrefix'),
    nameSuffix: textAt(manifest, 'spec.nameSuffix'),
    patches: listAt(manifest, 'spec.patches'),
    components: listAt(manifest, 'spec.components').filter(
      entry =>
        valueAt(manifest, 'spec.ignoreMissingComponents') !== true ||
        workshop.checkout.find(folder, String(entry)).path,
    ),
  };
  const specIgnore = textAt(source.object, 'spec.ignore');
  const plain = await buildFolder(workshop, {folder, namespace: 'default', edits, specIgnore});
  const built = withLabels(plain, fieldsAt(manifest, 'spec.commonMetadata.labels'));
  const filledIn = {...substituted(built.objects, manifest, surroundings), sources: []};
  const variables = [valueAt(manifest, 'spec.postBuild'), referred(manifest, VARIABLE_SOURCES, surroundings)];
  const unread = built.unread.map(gap => withMoreInputs(gap, variables));
  return {...joinedBuilds([{...built, objects: [], unread}, filledIn]), destination: destinationOf(manifest)};
}

export const FLUX_KUSTOMIZATION: Deployer = {
  group: 'kustomize.toolkit.fluxcd.io',
  kind: 'Kustomization',
  paths: (manifest, surroundings) =>
    when(valueAt(manifest, 'spec.sourceRef'), {
      path: textAt(manifest, 'spec.path') ?? '.',
      isHere: !whyElsewhere(sourceAt(manifest, 'spec.sourceRef', surroundings), surroundings),
    }),
  waits: (manifest, surroundings) =>
    isAwaited(sourceAt(manifest, 'spec.sourceRef', surroundings)) ||
    referred(manifest, VARIABLE_SOURCES, surroundings).includes(undefined),
  deploy: deployKustomization,
};

const chartSourceOf = (manifest: Manifest, surroundings: Surroundings): Source =>
  sourceAt(manifest, valueAt(manifest, 'spec.chartRef') ? 'spec.chartRef' : 'spec.chart.spec.sourceRef', surroundings);

/** Only the beta versions of HelmRelease have these. */
const RETIRED_PATCH_FIELDS = ['patchesStrategicMerge', 'patchesJson6902'];

type Values = Required<Pick<Release, 'values' | 'settings'>> & {unknown: string[]};

function valuesFrom(manifest: Manifest, surroundings: Surroundings): Values {
  const found: Values = {values: [], settings: [], unknown: []};
  const sources = referred(manifest, 'spec.valuesFrom', surroundings);
  for (const [at, reference] of listAt(manifest, 'spec.valuesFrom').entries()) {
    const source = sources[at];
    const value = source && entriesOf(source).get(textAt(reference, 'valuesKey') ?? 'values.yaml');
    const targetPath = textAt(reference, 'targetPath');
    if (value === undefined) {
      const mayBeAbsent = !source && valueAt(reference, 'optional') === true;
      if (!mayBeAbsent) found.unknown.push(`${textAt(reference, 'kind')} ${textAt(reference, 'name')}`);
    } else if (targetPath) found.settings.push({setting: `${targetPath}=${value}`});
    else found.values.push(value);
  }
  return found;
}

async function deployRelease(located: Located, surroundings: Surroundings): Promise<Deployed> {
  const {manifest} = located;
  const {name, namespace: ownNamespace = 'default'} = manifest.metadata;
  const source = chartSourceOf(manifest, surroundings);
  const targetNamespace = textAt(manifest, 'spec.targetNamespace');
  const namespace = targetNamespace ?? ownNamespace;
  const inputs = [source.object?.spec, referred(manifest, 'spec.valuesFrom', surroundings)];
  const gap = (why: string, isBroken?: true) => unreadObject(located, why, {installsInto: namespace, inputs, isBroken});
  const elsewhere = whyElsewhere(source, surroundings);
  const {workshop} = surroundings.repository ?? {};
  if (elsewhere || !workshop) return onlyGaps(gap(elsewhere ?? NOT_FOLLOWED));
  const {checkout} = workshop;
  const chart = textAt(manifest, 'spec.chart.spec.chart') ?? '.';
  const {path: folder, why = 'is no chart'} = checkout.fromTop(chart);
  if (!folder || !isChart(folder)) return onlyGaps(gap(`names ${chart}, which ${why}`, true));

  const {values, settings, unknown} = valuesFrom(manifest, surroundings);
  const valuesFiles = textsAt(manifest, 'spec.chart.spec.valuesFiles');
  const paths = valuesFiles.map(given => checkout.fromTop(given).path ?? '');
  const mayLackFiles = valueAt(manifest, 'spec.chart.spec.ignoreMissingValuesFiles') === true;
  const missing = [...valuesFiles.filter((_, at) => !mayLackFiles && !isFile(paths[at] ?? '')), ...unknown];
  const postRenderers = listAt(manifest, 'spec.postRenderers').map(entry => fieldsAt(entry, 'kustomize'));
  const plain = await buildChart(workshop, {
    folder,
    name: textAt(manifest, 'spec.releaseName') ?? [targetNamespace, name].filter(Boolean).join('-'),
    namespace,
    values: [
      ...paths.filter(isFile).map(path => checkout.text(path)),
      ...values,
      JSON.stringify(fieldsAt(manifest, 'spec.values')),
    ],
    settings,
    replacesDefaults: valuesFiles.length > 0,
    patches: postRenderers.flatMap(renderer => listAt(renderer, 'patches')),
  });
  const built = withLabels(plain, fieldsAt(manifest, 'spec.commonMetadata.labels'));
  const gaps = onlyGaps(
    ...missing.map(what => gap(`was rendered without the values of ${what}, which could not be read`)),
    ...RETIRED_PATCH_FIELDS.filter(field => postRenderers.some(renderer => renderer[field])).map(field =>
      gap(`was rendered without the ${field} of its postRenderers; write them as patches`),
    ),
  );
  // A variable whose value is not known can reach a role or a binding through the values.
  const known = {...joined(built.objects.map(withGapForUnknown)), sources: []};
  return {...joinedBuilds([{...built, objects: []}, known, gaps]), destination: destinationOf(manifest)};
}

export const FLUX_RELEASE: Deployer = {
  group: 'helm.toolkit.fluxcd.io',
  kind: 'HelmRelease',
  paths(manifest, surroundings) {
    const source = chartSourceOf(manifest, surroundings);
    const path = textAt(manifest, 'spec.chart.spec.chart') ?? '.';
    return when(source.kind === 'GitRepository', {path, isHere: !whyElsewhere(source, surroundings)});
  },
  waits(manifest, surroundings) {
    const source = chartSourceOf(manifest, surroundings);
    const lacksSource = !source.object && source.name !== OWN_SOURCE;
    return lacksSource || referred(manifest, 'spec.valuesFrom', surroundings).includes(undefined);
  },
  deploy: deployRelease,
};
