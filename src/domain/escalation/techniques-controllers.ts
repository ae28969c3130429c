// The techniques that go through something installed: a controller that acts for others, or the API that it reads.
import {right} from '../../kube/access.ts';
import {everyBaseline} from '../../kube/baselines.ts';
import type {Subject} from '../../kube/objects.ts';
import {keyOf} from '../../kube/ref.ts';
import {lazy, perObject, when} from '../../util/collections.ts';
import {rightsTo, WRITE} from '../rbac/dangers.ts';
import {accountIsMissing} from '../rbac/grants.ts';
import {CONTROLLERS, type KnownController} from './controllers.ts';
import type {EscalationGraph, Technique} from './graph.ts';
import {coversName, coversNamespace, type HeldRight, type HeldRights, usable} from './held-rights.ts';
import {ADMIN, type Move, type Vertex} from './moves.ts';
import {type Permission, permission} from './permissions.ts';

const installed = perObject((graph: EscalationGraph) => {
  const accounts = graph.inventory.accounts.pick();
  return perObject(({account, writes}: KnownController): Subject[] =>
    accounts.filter(
      subject =>
        account.test(subject.name) &&
        !accountIsMissing(graph.state, subject) &&
        graph.bindings.allows(subject, right('watch', writes[0]?.[0] ?? '', {namespace: subject.namespace})),
    ),
  );
});

/** The custom resources whose effect is known, since their controller has a row and its account was found. */
export const judgedTypes = perObject(
  (graph: EscalationGraph) =>
    new Set(CONTROLLERS.filter(controller => runs(graph, controller)).flatMap(({writes}) => writes.flat())),
);

/** The Helm controller of k3s and RKE2 runs inside their servers, and has no account until it installs a chart. */
const runs = (graph: EscalationGraph, controller: KnownController): boolean =>
  installed(graph)(controller).length > 0 ||
  (controller.gives === 'cluster-admin' && graph.distributions.some(name => name === 'k3s' || name === 'RKE2'));

const actingAsTenant = (graph: EscalationGraph, {namespace, name}: Subject): boolean =>
  graph.inventory.pods.pick(namespace).some(pod => pod.account === name && pod.actsAsTenant);

function gain(
  controller: KnownController,
  account: Subject,
  namespace: string | undefined,
  graph: EscalationGraph,
): Vertex {
  switch (controller.gives) {
    case 'its account':
      return actingAsTenant(graph, account) ? graph.accounts(namespace, undefined, 'any') : graph.subject(account);
    case "the resource's accounts":
      return graph.accounts(namespace);
    case "the controller's accounts":
      return graph.accounts(account.namespace);
    case "the resource's Secrets":
      return graph.storedTokens(namespace);
    case 'any account':
      return graph.accounts(undefined);
    case 'cluster-admin':
      return ADMIN;
  }
}

type ControllerAccess = {uses: HeldRight[]; namespace?: string};

const waysOf = (rights: HeldRights, [one, other]: Permission[]): ControllerAccess[] => {
  if (!one) return [];
  const ways = other
    ? rights.pairs(one, other).map(({first, second, namespace}) => ({uses: [first, second], namespace}))
    : rights.own(one).map(held => ({uses: [held], namespace: held.namespace}));
  return ways.filter(({uses}) => uses.every(usable));
};

const CLUSTER_SCOPED = /^cluster|\.pkg\.crossplane\.io$/;

const wayText = (types: string[]): string => types.map(type => type.split('.')[0]).join(' and ');

function technique(controller: KnownController): Technique {
  const {id, product, writes, only, gives, unless} = controller;
  const ways = writes.map(way =>
    way.map(type => permission(rightsTo(WRITE, [type]), CLUSTER_SCOPED.test(type) ? 'cluster' : undefined)),
  );
  return {
    id,
    title: `Having ${product} act on one's ${writes.map(wayText).join(' or ')}`,
    inferred: true,
    moves(rights, graph) {
      const held = ways.flatMap(way => waysOf(rights, way));
      if (held.length === 0) return [];
      const caveat = `not if ${unless}`;
      if (!runs(graph, controller)) return [];
      if (gives === 'cluster-admin')
        return held.map(({uses}) => ({to: ADMIN, uses, through: `${product}'s Helm controller`, caveat}));
      return installed(graph)(controller).flatMap(account => {
        const required = only === 'beside the controller' ? account.namespace : only;
        // A controller that has only a Role sees no resource outside that namespace.
        const sees = (namespace?: string): boolean =>
          graph.bindings.allows(account, right('watch', writes[0]?.[0] ?? '', {namespace}));
        const reached = held.map(way => (way.namespace || sees() ? way : {...way, namespace: account.namespace}));
        const isActedOn = (namespace?: string): boolean =>
          required ? (namespace ?? required) === required : sees(namespace);
        return reached.flatMap(({uses, namespace}): Move[] =>
          when(isActedOn(namespace), {
            to: gain(controller, account, namespace, graph),
            uses,
            through: `${product}'s controller ${keyOf(account)}`,
            caveat: actingAsTenant(graph, account) ? undefined : caveat,
          }),
        );
      });
    },
  };
}

export const CONTROLLER_TECHNIQUES: Technique[] = CONTROLLERS.map(technique);

const EDIT_CRDS = permission(
  rightsTo(['patch', 'update'], ['customresourcedefinitions.apiextensions.k8s.io']),
  'cluster',
);

/** A conversion webhook rewrites every stored object on its way to the controller. */
export const conversionHooks = (rights: HeldRights, graph: EscalationGraph): Move[] =>
  rights
    .own(EDIT_CRDS)
    .flatMap(held =>
      CONTROLLERS.filter(
        ({gives, writes}) => gives === 'its account' && coversName(held, writes[0]?.[0] ?? ''),
      ).flatMap(controller =>
        installed(graph)(controller).map(account => ({
          to: graph.subject(account),
          uses: [held],
          through: `a conversion webhook on ${controller.writes[0]?.[0]}`,
          caveat: `one such object must exist, and not if ${controller.unless}`,
        })),
      ),
    );

export const EDIT_CONFIG_MAPS = permission(rightsTo(['patch', 'update'], ['configmaps']));

const builtInSubjects = lazy(() => new Set(everyBaseline().bindings.flatMap(({subjects}) => subjects.map(keyOf))));

/** Kubernetes' own controllers run inside the controller manager, which asks no cluster DNS. */
const mayRunInPod = (account: Subject): boolean => !builtInSubjects().has(keyOf(account));

/** Manifests do not show every pod, so any other account may be running one. */
export function redirectedNames(rights: HeldRights, graph: EscalationGraph): Move[] {
  const {state, inventory} = graph;
  const running = (): Vertex =>
    state.pods.coverage.is === 'absent'
      ? graph.hub(['accounts that may run'], () =>
          inventory.accounts
            .pick()
            .filter(mayRunInPod)
            .map(({namespace, name}) => ({to: graph.accounts(namespace, [name])})),
        )
      : graph.hub(['running accounts'], () =>
          inventory.pods
            .pick()
            .flatMap(({mountsToken, namespace, account}) =>
              when(mountsToken, {to: graph.accounts(namespace, [account])}),
            ),
        );
  const runs = (): boolean =>
    state.pods.coverage.is === 'absent' ||
    inventory.pods.pick('kube-system').some(({name}) => name.includes('coredns'));
  return rights
    .own(EDIT_CONFIG_MAPS)
    .filter(({names}) => names || runs())
    .filter(
      held =>
        coversNamespace(held, 'kube-system') &&
        ['coredns', 'coredns-custom', 'rke2-coredns-rke2-coredns'].some(name => coversName(held, name)),
    )
    .map(held => ({
      to: running(),
      uses: [held],
      through: "CoreDNS's ConfigMap",
      caveat: 'a pod of that account must send its token to a name without verifying who answers',
    }));
}
