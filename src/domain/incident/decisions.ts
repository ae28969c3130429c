// Which links of a trace a containment acts on, and why it leaves the others.

import type {Step} from '../../core/plan.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Pod} from '../../kube/objects.ts';
import {keyOf, type Ref, refOf, refTo} from '../../kube/ref.ts';
import {DAY, SECOND, span} from '../../text/time.ts';
import {some} from '../../text/words.ts';
import {unique, when} from '../../util/collections.ts';
import {annotatedFor} from '../accounts/secrets.ts';
import {harmOf} from '../guard/guard.ts';
import {nodeNameOf, user} from '../rbac/subjects.ts';
import {accountMayWrite, isKnown} from './identity.ts';
import type {ContainKind} from './kinds.ts';
import {flatten, idOf, irrevocableUser, isNamed, type Link, type PlacedLink} from './link.ts';
import {quarantineHolds} from './quarantine.ts';
import type {Start} from './start.ts';
import {nodeRemoval, podRemoval, stepsFor} from './steps.ts';
import {traceOf} from './trace.ts';
import {type ObjectWrite, writesIn} from './written.ts';

export type Choices = {
  /** When the incident began. The default is a day before now. */
  since?: number;
  keep?: readonly string[];
  include?: readonly string[];
};

export type DecisionReason = {
  code: 'kept' | 'earlier' | 'guess' | 'several-nodes' | 'member' | 'unknown-name' | 'harmless' | 'harmful' | 'offered';
  text: string;
};

export type Decision = PlacedLink & {
  id: string;
  steps: Step[];
  /** The user asked for it by name. */
  named: boolean;
  /** Why it is not ticked. Undefined if it is. */
  left?: DecisionReason;
};

type Context = {
  state: State<ContainKind>;
  now: number;
  start: Start;
  since: number;
  keep: readonly string[];
  include: readonly string[];
  /** The users of the nodes that nothing tells apart. */
  ambiguous: Set<string>;
};

export const incidentStart = ({since}: Choices, now: number): number => since ?? now - DAY;

/** The start itself, and every token and certificate that logs in as it. These are ended whatever their age. */
function isOwnCredential({link, ancestors}: PlacedLink): boolean {
  const [root = link] = ancestors;
  if (link === root) return true;
  if (root.request) return link.kind === 'Certificate' && ancestors.length === 1;
  return root.user !== undefined && (link.user ?? link.request?.askedFor()) === root.user;
}

/** The same identity under another link, as a Node is under its certificate. */
const continuesParent = ({link, ancestors}: PlacedLink): boolean =>
  link.user !== undefined && link.user === ancestors.at(-1)?.user;

const isEarlier = ({time}: Link, since: number): boolean => time !== undefined && time < since - SECOND;

/** Honest nodes share a token with the intruder. Only the name of an existing Node, taken over, marks one out. */
function ambiguousNodes(links: PlacedLink[], since: number, keep: readonly string[]): Set<string> {
  const joined = links
    .filter(
      ({link, ancestors}) => nodeNameOf(irrevocableUser(link) ?? '') && ancestors.some(({kind}) => kind === 'Token'),
    )
    .filter(({link}) => !isEarlier(link, since) && !isNamed(link, keep) && link.guess !== 'loose')
    .map(({link}) => link);
  const users = new Set(joined.flatMap(({user}) => user ?? []));
  if (users.size < 2) return new Set();
  const marked = unique(joined.filter(({takesOverNode}) => takesOverNode).map(({user}) => user));
  if (marked.length < users.size) for (const user of marked) users.delete(user ?? '');
  return users;
}

/** Recreating an account ends every token of it, so one that others hold tokens of is not recreated unasked. */
function otherHolders({state}: Context, link: Link, traced: readonly Link[]): string[] {
  const isTraced = (write: ObjectWrite): boolean => traced.some(each => each.write === write);
  const secrets = annotatedFor(state, link).filter(
    secret => !traced.some(each => each.kind === 'Secret' && keyOf(each) === keyOf(secret)),
  );
  const mints = writesIn(state).filter(
    write =>
      write.request.subresource === 'token' &&
      keyOf({name: write.request.name ?? '', namespace: write.request.namespace}) === keyOf(link) &&
      !nodeNameOf(write.user) &&
      !isTraced(write),
  );
  return unique([...secrets.map(({name}) => `Secret ${name}`), ...mints.map(({user}) => `a token minted by ${user}`)]);
}

function whyLeft(
  context: Context,
  placed: PlacedLink,
  parent: Decision | undefined,
  traced: readonly Link[],
): DecisionReason | undefined {
  const {state, now, since} = context;
  const {link} = placed;
  if (!parent) {
    return isKnown(state, link) ? undefined : {code: 'unknown-name', text: 'nothing here knows that name'};
  }
  if (parent.left && parent.left.code !== 'harmless') return parent.left;
  if (link.isOrigin) return {code: 'offered', text: 'honest nodes may still need it to join'};
  if (isOwnCredential(placed)) return undefined;
  if (parent.link.kind === 'Group') return {code: 'member', text: 'a member of the group did this'};
  if (continuesParent(placed)) return undefined;
  // An old request that is still waiting, or was signed late, belongs to the incident all the same.
  if (!link.request && isEarlier(link, since))
    return {code: 'earlier', text: `it dates from ${span(now - (link.time ?? 0))} ago, before the incident`};
  if (link.guess === 'loose') return {code: 'guess', text: 'that it belongs to the incident is only a guess'};
  if (context.ambiguous.has(irrevocableUser(link) ?? ''))
    return {code: 'several-nodes', text: 'several nodes joined with the token, and nothing marks one out'};
  const pod = link.kind === 'Pod' ? state.pods.items.get(keyOf(link)) : undefined;
  if (pod && !accountMayWrite(state, {namespace: pod.namespace, name: pod.account}))
    return {code: 'harmless', text: 'its account may write nothing'};
  const holders =
    link.kind === 'AccountToken' && link.works !== false && !link.mintedByNode
      ? otherHolders(context, link, traced)
      : [];
  return holders.length > 0 ? {code: 'harmful', text: `it would also end ${some(holders)}`} : undefined;
}

function decideLinks(context: Context, links: PlacedLink[]): Decision[] {
  const {state, start, keep, include} = context;
  const traced = links.map(({link}) => link);
  const byLink = new Map<Link | undefined, Decision>();
  return links.map(placed => {
    const {link, ancestors} = placed;
    const parent = byLink.get(ancestors.at(-1));
    const isIncluded = isNamed(link, include);
    const named = isIncluded || isOwnCredential(placed);
    const decision: Decision = {...placed, id: idOf(link), steps: stepsFor(state, link, start), named};
    if (isNamed(link, keep)) decision.left = {code: 'kept', text: 'you chose to keep it'};
    // Keeping the start spares only the start itself.
    else if (!isIncluded)
      decision.left = whyLeft(
        context,
        placed,
        ancestors.length === 1 && parent?.left?.code === 'kept' && !isOwnCredential(placed)
          ? {...parent, left: undefined}
          : parent,
        traced,
      );
    byLink.set(link, decision);
    return decision;
  });
}

/** A node holds the tokens of its pods, and reads their Secrets, until those pods and its Node are gone. */
function nodeContents(context: Context, decisions: Decision[], quarantine: Decision, name: string): Decision[] {
  const {state, start, since, keep, include} = context;
  const node = state.nodes.items.get(name);
  const removesNode = start.is === 'node' && start.name === name && isNamed(quarantine.link, include);
  const ancestors = [...quarantine.ancestors, quarantine.link];
  const offered: DecisionReason = {code: 'offered', text: 'this stops its workload'};
  const hasMintedToken = (pod: Pod): boolean =>
    decisions.some(
      ({link}) =>
        link.mintedByNode === name &&
        link.namespace === pod.namespace &&
        link.name === pod.account &&
        !isEarlier(link, since),
    );
  function whyPodStays(link: Link, pod: Pod): DecisionReason | undefined {
    if (isNamed(link, keep)) return {code: 'kept', text: 'you chose to keep it'};
    if (removesNode || isNamed(link, include)) return undefined;
    if (!hasMintedToken(pod)) return offered;
    return pod.claims && {code: 'offered', text: 'its successor could write to its volume while it still runs'};
  }
  const pods = podsOn(state, name).map((pod): Decision => {
    const link: Link = {...refTo('Pod', pod), evidence: `runs on ${name} as ${pod.account}`, works: true, children: []};
    return {link, ancestors, id: idOf(link), steps: [podRemoval(pod)], named: false, left: whyPodStays(link, pod)};
  });
  if (!node || start.is !== 'node' || start.name !== name) return pods;
  const link: Link = {kind: 'Node', name, evidence: 'the Node object itself', works: true, children: []};
  return [
    ...pods,
    {
      link,
      ancestors,
      id: quarantine.id,
      steps: [nodeRemoval(node)],
      named: true,
      left: removesNode ? undefined : offered,
    },
  ];
}

export const podsOn = (state: State<'pods'>, node: string): Pod[] =>
  itemsOf(state.pods).filter(pod => pod.node === node && pod.phase !== 'Succeeded' && pod.phase !== 'Failed');

function withNodeContents(context: Context, decisions: Decision[]): Decision[] {
  const seen = new Set<string>();
  return decisions.flatMap(decision => {
    const name = decision.left ? undefined : nodeNameOf(irrevocableUser(decision.link) ?? '');
    if (!name || seen.has(name)) return [decision];
    seen.add(name);
    return [decision, ...nodeContents(context, decisions, decision, name)];
  });
}

/** What the containment is about. An account is part of it only if it is the start, or was created in the incident. */
export function suspectsIn(decisions: readonly Decision[]): Ref[] {
  return decisions.flatMap(({link, left, ancestors}): Ref[] => {
    if (left || link.works === false) return [];
    const identity = irrevocableUser(link);
    if (identity) return [nodeNameOf(identity) ? {kind: 'Node', name: nodeNameOf(identity) ?? ''} : user(identity)];
    const isOwnSecret = link.kind === 'Secret' && link.user === ancestors[0]?.user;
    const isMade = link.write?.isNew && link.kind !== 'ServiceAccount' && link.kind !== 'AccountToken';
    return when(ancestors.length === 0 || isOwnSecret || isMade, refOf(link));
  });
}

/** The guard would leave these out anyway. Asking it here lets the trace show the same ticks as the plan. */
function withoutHarm(state: State<ContainKind>, decisions: Decision[]): Decision[] {
  const suspects = suspectsIn(decisions);
  const earlier: Step[] = [];
  return decisions.map(decision => {
    if (decision.left) return decision;
    const harms = decision.named
      ? []
      : decision.steps.map(step => harmOf(state, {...step, unasked: true}, earlier, suspects));
    const harm = harms.find(Boolean);
    if (harm) return {...decision, left: {code: 'harmful', text: harm.reason}};
    earlier.push(...decision.steps);
    return decision;
  });
}

/** A decision for each link, parents first. */
export function decide(
  state: State<ContainKind>,
  now: number,
  start: Start,
  choices: Choices,
  certain?: (link: Link) => boolean,
): Decision[] {
  const {keep = [], include = []} = choices;
  const since = incidentStart(choices, now);
  const links = flatten(traceOf(state, now, start));
  const ambiguous = ambiguousNodes(links, since, keep);
  for (const {link} of links)
    if (certain?.(link) || quarantineHolds(state, link.user ?? '')) ambiguous.delete(link.user ?? '');
  const context = {state, now, start, since, keep, include, ambiguous};
  return withoutHarm(state, withNodeContents(context, decideLinks(context, links)));
}

export const isTicked = ({left}: Decision): boolean => left === undefined;
