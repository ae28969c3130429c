// The least ClusterRole for gatehouse, worked out from the same tables that decide what it requests.

import {ruleFor} from '../domain/rbac/atoms.ts';
import {READ_VERBS, type ResourceRequest, right} from '../kube/access.ts';
import {LISTED_KINDS} from '../kube/kinds.ts';
import type {PolicyRule} from '../kube/objects.ts';
import {RANCHER_GROUP} from '../kube/project-rancher.ts';
import {type Manifest, RBAC_GROUP} from '../kube/ref.ts';
import {groupBy, unique} from '../util/collections.ts';
import {ABILITIES, rightToList} from '../writes/abilities.ts';

export type RoleOptions = {actions?: boolean; kubelets?: boolean; secrets: boolean};

const LEASE = right('get', 'leases.coordination.k8s.io', {name: 'kube-controller-manager'});

function merged(rights: ResourceRequest[]): PolicyRule[] {
  const needed = rights.filter(
    one =>
      !one.name || !rights.some(other => !other.name && other.resource === one.resource && other.verb === one.verb),
  );
  const perTarget = [
    ...groupBy(needed, ({group, resource, subresource, name}) =>
      JSON.stringify([group, resource, subresource, name]),
    ).values(),
  ].flatMap(same => (same[0] ? ruleFor(same[0], unique(same.map(({verb}) => verb))) : []));
  const alike = groupBy(perTarget, ({apiGroups, verbs, resources, resourceNames}) =>
    JSON.stringify([apiGroups, verbs, resourceNames && resources]),
  );
  return [...alike.values()].map(rules => {
    const names = rules.flatMap(rule => rule.resourceNames ?? []);
    return {
      apiGroups: rules[0]?.apiGroups,
      resources: unique(rules.flatMap(rule => rule.resources ?? [])),
      resourceNames: names.length > 0 ? names : undefined,
      verbs: rules[0]?.verbs ?? [],
    };
  });
}

export function ownRole({actions, kubelets, secrets}: RoleOptions): Manifest {
  const reading = LISTED_KINDS.flatMap(kind => READ_VERBS.map(verb => rightToList(kind, verb)));
  const rightsOf = (is: string, id?: string): ResourceRequest[] =>
    ABILITIES.filter(ability => ability.is === is && (id ?? ability.id) === ability.id).flatMap(({rights}) => rights);
  const rights = [
    ...reading,
    LEASE,
    ...['users', 'userattributes'].map(type => right('list', `${type}.${RANCHER_GROUP}`)),
    ...rightsOf('action', 'verify who-can'),
    ...(kubelets ? rightsOf('pane', 'kubelets') : []),
    ...(actions ? rightsOf('action') : []),
  ];
  const rules = [
    ...merged(rights.filter(({resource}) => secrets || resource !== 'secrets')),
    {nonResourceURLs: ['/metrics'], verbs: ['get']},
  ];
  return {
    apiVersion: `${RBAC_GROUP}/v1`,
    kind: 'ClusterRole',
    metadata: {name: actions ? 'gatehouse-act' : 'gatehouse-read'},
    rules,
  };
}
