// Sorts the documents that the clouds' CLIs print by their shape, and works out which cluster they are about.
import * as z from 'zod/mini';
import {AKS_CLUSTER, type AksLists, AZURE_ASSIGNMENT, AZURE_ROLE, clusterIdIn} from '../../domain/cloud/aks.ts';
import {EKS_CLUSTER, EKS_ENTRY, EKS_POLICIES, type EksLists, hasNextPage, NEXT_PAGE} from '../../domain/cloud/eks.ts';
import {GKE_ANCESTOR, GKE_POLICY, GKE_ROLE, type GkeLists} from '../../domain/cloud/gke.ts';
import {some} from '../../text/words.ts';
import {unique} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';

/** Each kind of document, by a field that only it has. */
const SHAPES = {
  eksCluster: ['cluster', z.object({cluster: EKS_CLUSTER})],
  eksEntry: ['accessEntry', z.object({accessEntry: EKS_ENTRY})],
  eksPolicies: ['associatedAccessPolicies', EKS_POLICIES],
  eksArns: ['accessEntries', z.object({accessEntries: z.array(z.string()), ...NEXT_PAGE})],
  gkePolicy: ['bindings', GKE_POLICY],
  gkeAncestor: ['policy', GKE_ANCESTOR],
  gkeRole: ['includedPermissions', GKE_ROLE],
  aksCluster: ['kubernetesVersion', AKS_CLUSTER],
  azureAssignment: ['roleDefinitionId', AZURE_ASSIGNMENT],
  azureRole: ['roleName', AZURE_ROLE],
} as const;

type Shape = keyof typeof SHAPES;
export type CloudDocument = {[S in Shape]: {shape: S; file: string; value: z.infer<(typeof SHAPES)[S][1]>}}[Shape];
type DocumentValue<S extends Shape> = Extract<CloudDocument, {shape: S}>['value'];

/** The CLIs leave out a list that is empty, and --query can leave out more. */
function shapeOf(document: Record<string, unknown>): Shape | undefined {
  const byField = (Object.keys(SHAPES) as Shape[]).find(shape => SHAPES[shape][0] in document);
  if (byField) return byField;
  const isAksCluster = clusterIdIn(String(document.id)) === String(document.id).toLowerCase();
  // `az resource show` prints the settings under `properties`, and spells them in another way.
  if (isAksCluster) return 'properties' in document ? undefined : 'aksCluster';
  if (/(^|\/)roles\//.test(String(document.name))) return 'gkeRole';
  return 'etag' in document ? 'gkePolicy' : undefined;
}

/** Undefined for a document of no known shape. Fields that are not needed, credentials among them, are dropped. */
export function cloudDocument(document: Record<string, unknown>, file: string): CloudDocument | undefined {
  const shape = shapeOf(document);
  if (!shape) return undefined;
  const {data: value, error} = SHAPES[shape][1].safeParse(document);
  if (value) return {shape, file, value} as CloudDocument;
  const field = error?.issues[0]?.path.join('.');
  throw new Failure(`${file}: ${field} is missing or has the wrong form; save the command's whole output as JSON`);
}

const valuesOf = <S extends Shape>(documents: readonly CloudDocument[], wanted: S): DocumentValue<S>[] =>
  documents.filter(({shape}) => shape === wanted).map(({value}) => value as DocumentValue<S>);

const filesOf = (documents: readonly CloudDocument[]): string => some(unique(documents.map(({file}) => file)), 5);

function theOnly(names: readonly string[], documents: readonly CloudDocument[], remedy: string): string | undefined {
  const [first, ...others] = unique(names);
  if (others.length === 0) return first;
  throw new Failure(`${filesOf(documents)}: these lists are of several: ${some(unique(names), 5)}; ${remedy}`);
}

/** Two accounts or regions can each have a cluster of the same name. */
function checkOneAccount(lists: EksLists, documents: readonly CloudDocument[]): void {
  const arns = [lists.cluster?.arn, ...lists.entries.map(({accessEntryArn}) => accessEntryArn)];
  const places = arns.flatMap(arn => (arn ? `${lists.clusterName} in ${arn.split(':').slice(3, 5).join(' of ')}` : []));
  theOnly(places, documents, "pass one cluster's files");
}

function eksLists(documents: readonly CloudDocument[]): EksLists {
  const clusters = valuesOf(documents, 'eksCluster').map(({cluster}) => cluster);
  const entries = valuesOf(documents, 'eksEntry').map(({accessEntry}) => accessEntry);
  const policies = valuesOf(documents, 'eksPolicies');
  const names = [...clusters.map(({name}) => name), ...[...entries, ...policies].map(each => each.clusterName)];
  const clusterName = theOnly(names, documents, "pass one cluster's files");
  const pages = valuesOf(documents, 'eksArns');
  const listed = pages.flatMap(({accessEntries}) => accessEntries);
  const described = new Set([...entries, ...policies].map(({principalArn}) => principalArn));
  const undescribed = listed.filter(arn => !described.has(arn));
  const remedy = 'add the output of describe-access-entry and list-associated-access-policies for each entry';
  if (undescribed.length > 0) {
    const files = filesOf(documents.filter(({shape}) => shape === 'eksArns'));
    throw new Failure(`${files} has only the ARN of ${some(undescribed)}; ${remedy}`);
  }
  const hasNoEntries = clusters[0]?.accessConfig?.authenticationMode === 'CONFIG_MAP';
  if (!clusterName || (described.size === 0 && !hasNoEntries && pages.length === 0))
    throw new Failure(`${filesOf(documents)} holds no access entry; ${remedy}`);
  const lists = {
    clusterName,
    cluster: clusters[0],
    listed,
    lacksLastPage: pages.length > 0 && pages.every(hasNextPage),
    entries,
    policies,
  };
  checkOneAccount(lists, documents);
  return lists;
}

function gkeLists(documents: readonly CloudDocument[]): GkeLists {
  const ancestors = valuesOf(documents, 'gkeAncestor');
  const projects = ancestors.filter(({type}) => type === 'project').map(({id}) => `project ${id}`);
  theOnly(projects, documents, "pass only the cluster's project");
  const policies = [...ancestors, ...valuesOf(documents, 'gkePolicy').map(policy => ({policy}))];
  if (policies.length > 0) return {policies, roles: valuesOf(documents, 'gkeRole')};
  throw new Failure(`${filesOf(documents)} holds roles but no policy; add the output of get-ancestors-iam-policy`);
}

/** A listing of a subscription rightly holds other clusters' assignments, so `az aks show` says which is meant. */
function aksLists(documents: readonly CloudDocument[]): AksLists {
  const clusters = valuesOf(documents, 'aksCluster');
  const assignments = valuesOf(documents, 'azureAssignment');
  if (assignments.length === 0)
    throw new Failure(`${filesOf(documents)} holds no assignment; add the output of az role assignment list`);
  const scopes = clusters.length > 0 ? clusters.map(({id}) => id) : assignments.map(({scope}) => scope);
  const remedy = 'add the output of az aks show for the one cluster that is meant';
  const clusterId = theOnly(
    scopes.flatMap(scope => clusterIdIn(scope) ?? []),
    documents,
    remedy,
  );
  if (!clusterId) throw new Failure(`${filesOf(documents)} names no cluster; ${remedy}`);
  return {clusterId, cluster: clusters[0], assignments, roles: valuesOf(documents, 'azureRole')};
}

export type CloudLists = {eks: EksLists} | {gke: GkeLists} | {aks: AksLists};

function providerOf({shape}: CloudDocument): string {
  if (shape.startsWith('eks')) return 'EKS';
  return shape.startsWith('gke') ? 'GKE' : 'AKS';
}

export function listsIn(documents: readonly CloudDocument[]): CloudLists | undefined {
  const provider = theOnly(documents.map(providerOf), documents, "pass one cluster's files");
  if (provider === 'EKS') return {eks: eksLists(documents)};
  if (provider === 'GKE') return {gke: gkeLists(documents)};
  return provider ? {aks: aksLists(documents)} : undefined;
}
