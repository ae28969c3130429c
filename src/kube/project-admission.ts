// The allow-lists for admission objects, with the defaults that the API server would fill in for a manifest.

import type * as k8s from '@kubernetes/client-node';
import {quarantineMark} from './marks.ts';
import type * as kept from './objects.ts';
import {named, publicPem, selector, stored} from './project.ts';

export const FAILED_OPEN_ANNOTATION = 'gatehouse/failure-policy-before';

const rule = (raw: kept.Wire<k8s.V1NamedRuleWithOperations>): kept.AdmissionRule => ({
  operations: raw.operations ?? [],
  apiGroups: raw.apiGroups ?? [],
  apiVersions: raw.apiVersions ?? [],
  resources: raw.resources ?? [],
  scope: raw.scope ?? '*',
  resourceNames: raw.resourceNames?.length ? raw.resourceNames : undefined,
});

const match = (raw: kept.Wire<k8s.V1MatchResources> = {}): kept.Match => ({
  rules: (raw.resourceRules ?? []).map(rule),
  excludeRules: raw.excludeResourceRules?.map(rule),
  matchPolicy: raw.matchPolicy ?? 'Equivalent',
  namespaceSelector: selector(raw.namespaceSelector),
  objectSelector: selector(raw.objectSelector),
});

const conditions = (raw?: kept.MatchCondition[]): kept.MatchCondition[] =>
  (raw ?? []).map(({name, expression}) => ({name, expression}));

export function clientConfig(raw: kept.Wire<k8s.ApiextensionsV1WebhookClientConfig> = {}): kept.ClientConfig {
  const {service, url, caBundle} = raw;
  return {
    url,
    service: service && {
      namespace: service.namespace,
      name: service.name,
      port: service.port ?? 443,
      path: service.path ?? '',
    },
    caBundle: publicPem(caBundle),
  };
}

/** The annotations that ask cert-manager's or OpenShift's injector to fill in a CA bundle. */
const CA_INJECTION_ANNOTATIONS = [
  'cert-manager.io/inject-ca-from',
  'cert-manager.io/inject-ca-from-secret',
  'cert-manager.io/inject-apiserver-ca',
  'service.beta.openshift.io/inject-cabundle',
];

export function caInjection(metadata?: kept.Wire<k8s.V1ObjectMeta>): kept.CaInjection | undefined {
  const annotation = CA_INJECTION_ANNOTATIONS.find(key => metadata?.annotations?.[key]);
  return annotation ? {annotation, value: metadata?.annotations?.[annotation] ?? ''} : undefined;
}

function webhook(raw: kept.Wire<k8s.V1MutatingWebhook>): kept.Webhook {
  return {
    name: raw.name,
    ...clientConfig(raw.clientConfig),
    ...match({...raw, resourceRules: raw.rules}),
    failurePolicy: raw.failurePolicy ?? 'Fail',
    timeoutSeconds: raw.timeoutSeconds ?? 10,
    reinvoked: raw.reinvocationPolicy === 'IfNeeded' || undefined,
    matchConditions: conditions(raw.matchConditions),
  };
}

/** The annotation is `hook=policy,hook=policy`; hook names are DNS names, so neither separator can occur in one. */
export function failedOpen(annotation = ''): kept.Labels {
  const pairs = annotation.split(',').map(pair => pair.split('='));
  return Object.fromEntries(pairs.filter(([, policy]) => policy === 'Fail'));
}

export const webhookConfiguration =
  (kind: kept.WebhookConfiguration['kind']) =>
  (raw: kept.Wire<k8s.V1MutatingWebhookConfiguration>): kept.WebhookConfiguration => ({
    kind,
    ...stored(raw),
    webhooks: (raw.webhooks ?? []).map(webhook),
    failedOpen: failedOpen(raw.metadata?.annotations?.[FAILED_OPEN_ANNOTATION]),
    caInjection: caInjection(raw.metadata),
    hasAnnotations: Object.keys(raw.metadata?.annotations ?? {}).length > 0,
  });

type Expression = {expression?: string};
type PolicyLogic = {
  variables?: Expression[];
  validations?: Expression[];
  mutations?: {applyConfiguration?: Expression; jsonPatch?: Expression}[];
};

const expressionsIn = ({variables = [], validations = [], mutations = []}: PolicyLogic = {}): string[] =>
  [...variables, ...validations, ...mutations.map(mutation => mutation.applyConfiguration ?? mutation.jsonPatch)].map(
    each => String(each?.expression),
  );

const revision = (metadata?: kept.Wire<k8s.V1ObjectMeta>) => ({
  uid: metadata?.uid,
  resourceVersion: metadata?.resourceVersion ?? '',
  created: metadata?.creationTimestamp ?? undefined,
});

const paramRef = (raw: kept.Wire<k8s.V1ParamRef>): kept.ParamRef => ({
  name: raw.name,
  namespace: raw.namespace,
  selector: raw.selector && selector(raw.selector),
  parameterNotFoundAction: raw.parameterNotFoundAction,
});

export const admissionPolicy = (raw: kept.Wire<k8s.V1ValidatingAdmissionPolicy>): kept.AdmissionPolicy => ({
  ...named(raw),
  ...revision(raw.metadata),
  quarantine: quarantineMark(raw.metadata),
  match: match(raw.spec?.matchConstraints),
  failurePolicy: raw.spec?.failurePolicy ?? 'Fail',
  matchConditions: conditions(raw.spec?.matchConditions),
  expressions: expressionsIn(raw.spec),
  variables: raw.spec?.variables?.map(({name}) => name),
  paramKind: raw.spec?.paramKind && `${raw.spec.paramKind.apiVersion}/${raw.spec.paramKind.kind}`,
});

export const admissionPolicyBinding = (
  raw: kept.Wire<k8s.V1ValidatingAdmissionPolicyBinding>,
): kept.AdmissionPolicyBinding => ({
  ...named(raw),
  ...revision(raw.metadata),
  quarantine: quarantineMark(raw.metadata),
  policy: raw.spec?.policyName ?? '',
  match: match(raw.spec?.matchResources),
  actions: raw.spec?.validationActions ?? [],
  paramRef: raw.spec?.paramRef ? paramRef(raw.spec.paramRef) : undefined,
});
