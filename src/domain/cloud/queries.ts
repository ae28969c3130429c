// Turns a question about RBAC into one about every source of grants.
import type {Query} from '../../core/query.ts';
import {only, type State} from '../../core/state.ts';
import type {Kind} from '../../kube/kinds.ts';
import {unique, when} from '../../util/collections.ts';
import {isPattern, OVERLAY_KINDS, withCloudGrants} from './overlay.ts';

/** The cloud itself, and what only some of its grants call for. */
function kindsForCloud(state: State<'cloud'>): Kind[] {
  const {grants = [], provider} = only(state.cloud) ?? {};
  const hasPatterns = grants.some(({namespaces}) => namespaces?.some(isPattern));
  const onEks: Kind[] = provider === 'EKS' ? ['awsAuth', 'accounts'] : [];
  return ['cloud', ...when<Kind>(hasPatterns, 'namespaces'), ...onEks];
}

/** The cloud is only wanted at first, so that the UI shows RBAC's answer while it waits. Its failure is still a gap. */
export const withCloud = <Q extends Query<unknown>>(query: Q, about = query.within): Q => ({
  ...query,
  wants: unique<Kind>([...(query.wants ?? []), 'cloud', 'log']),
  mayRead: unique([...(query.mayRead ?? []), ...OVERLAY_KINDS]),
  alsoNeeds: (state: State) => [...(query.alsoNeeds?.(state) ?? []), ...kindsForCloud(state)],
  run: (state: State, now: number) => query.run(withCloudGrants(state, about), now),
});
