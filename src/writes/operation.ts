import type {Issued, Outcome, Step, Target} from '../core/plan.ts';
import type {ResourceRequest} from '../kube/access.ts';
import {apiPath, apiVersionOf, type Manifest, type ObjectKind, pathOf, type Ref, resources} from '../kube/ref.ts';
import type {Client} from '../sources/connection/client.ts';
import {ApiError, hasStatus, ignoring} from '../sources/connection/errors.ts';
import {metadataAs} from '../sources/live/list.ts';
import {Failure, messageOf} from '../util/failure.ts';

export type StepResult = Omit<Outcome, 'step'>;
export type WriteContext = {
  client: Client;
  folder: string;
  /** Until when to wait for a signer. */
  signerDeadline(): number;
  /** The credential that a step of this plan has obtained. */
  issued?: Issued;
};

/** A write of several requests was cut off, and how far it got is not known. */
export class Uncertain extends Failure {}

export type StepOf<Op extends Step['op']> = Step & {op: Op};

/** Any one of these rights will do. */
export type Alternatives = ResourceRequest[];

export type Operation<S extends Step = Step> = {
  /** Every right that sending it can need. */
  rights(step: S): Alternatives[];
  /** It takes several requests, so its rights are checked again just before the first. */
  indivisible?: true;
  /** Returns the file in which it saved the object first, if it did. */
  send(step: S, context: WriteContext): Promise<string | undefined>;
  /** Looks the object up. Undefined means that the write has not happened. */
  check(step: S, context: WriteContext): Promise<StepResult | undefined>;
};

export const verified = (detail: string): StepResult => ({is: 'verified', detail});
export const preconditions = ({uid, resourceVersion}: Target): object => ({
  uid: uid || undefined,
  resourceVersion: resourceVersion || undefined,
});

/** Works with either `get` or `list`. A Secret's values are never fetched just to see that it is there. */
export async function lookUp(client: Client, ref: Ref<ObjectKind>): Promise<Manifest | undefined> {
  const accept = (type: string): string | undefined => (ref.kind === 'Secret' ? metadataAs(type) : undefined);
  const resource = resources[ref.kind];
  try {
    return await client.json<Manifest>({path: pathOf(ref), accept: accept('PartialObjectMetadata')});
  } catch (error) {
    if (!hasStatus(error, 403)) return ignoring(404)(error);
    const byName = {
      path: apiPath(resource, {namespace: ref.namespace}),
      query: {fieldSelector: `metadata.name=${ref.name.replace(/[\\,=]/g, '\\$&')}`},
    };
    const list = await client.json<{items: Manifest[] | null}>({
      ...byName,
      accept: accept('PartialObjectMetadataList'),
    });
    const [item] = list.items ?? [];
    return item && {...item, apiVersion: apiVersionOf(resource.group), kind: ref.kind};
  }
}

/** Nothing has been written if this fails, whatever the reason. */
export const lookUpFirst = (client: Client, ref: Ref<ObjectKind>): Promise<Manifest | undefined> =>
  lookUp(client, ref).catch(error => {
    throw hasStatus(error, 401, 403) ? error : new Failure(`not done: ${messageOf(error)}`);
  });

export async function fetchAsShown(client: Client, target: Target): Promise<Manifest> {
  const object = await lookUpFirst(client, target);
  if (!object) throw new ApiError(404, 'gone');
  const {uid, resourceVersion} = object.metadata;
  if ((target.uid && uid !== target.uid) || (target.resourceVersion && resourceVersion !== target.resourceVersion))
    throw new ApiError(409, 'changed');
  return object;
}

type DeleteOptions = {gracePeriodSeconds?: number; propagationPolicy?: 'Orphan'};

/** The reply is a Status if the object is gone, and the object if something still holds it. */
export function remove(client: Client, target: Target, options?: DeleteOptions): Promise<Partial<Manifest>> {
  // Unless it is told otherwise, the server lets whatever a Job owns stay for good.
  const propagationPolicy = target.kind === 'Job' ? 'Background' : undefined;
  return client.json({
    method: 'DELETE',
    path: pathOf(target),
    body: {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      preconditions: preconditions(target),
      propagationPolicy,
      ...options,
    },
  });
}

export const create = (client: Client, {kind, namespace}: Ref<ObjectKind>, body: Manifest): Promise<string> =>
  client.text({method: 'POST', path: apiPath(resources[kind], {namespace}), body});

export function onTarget({kind, name, namespace}: Ref<ObjectKind>, verb: string, subresource?: string): Alternatives {
  const anyName = {verb, group: resources[kind].group, resource: resources[kind].plural, subresource, namespace};
  // The nameless question comes first because one answer to it serves a whole bulk action.
  return verb === 'create' && !subresource ? [anyName] : [anyName, {...anyName, name}];
}

/** What `lookUp` takes. */
export const toRead = (target: Ref<ObjectKind>): Alternatives => [
  ...onTarget(target, 'list'),
  ...onTarget(target, 'get'),
];
