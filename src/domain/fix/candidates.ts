// The changes that are worth trying: each finding's own fix, and every way to cut the chain behind a finding.

import type {GrantFinding} from '../../core/finding.ts';
import {deletion, type Step} from '../../core/plan.ts';
import {itemsOf, type State} from '../../core/state.ts';
import {everyBaseline} from '../../kube/baselines.ts';
import type {Binding, Role, Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {groupBy, lazy, unique} from '../../util/collections.ts';
import {shortHash} from '../../util/hash.ts';
import {each, type Work} from '../../util/work.ts';
import {backsDockercfg} from '../accounts/secrets.ts';
import type {Found, Ranked} from '../audit/fold.ts';
import {type AuditedGrant, auditedGrants} from '../audit/holders.ts';
import type {Chain, PathStep} from '../escalation/moves.ts';
import type {Search} from '../escalation/search.ts';
import {changesRbac} from '../guard/after-steps.ts';
import {ruleFor} from '../rbac/atoms.ts';
import {allowsEverything, type Danger, ruleHolds} from '../rbac/dangers.ts';
import {bindingsByRole} from '../rbac/grants.ts';
import {account, canonical, shortText} from '../rbac/subjects.ts';
import {narrowing, unbinding} from '../rbac/unbind.ts';
import {type FindingIndex, isPath, type OpenFinding} from './findings.ts';
import type {FixKind} from './kinds.ts';
import {canBeLabelled, labelling, labelText} from './pod-security.ts';

/** A change that has not been checked yet. There can be thousands, so its steps are made only when it is. */
export type Candidate = {
  id(): string;
  steps(): readonly Step[];
  /** Where its steps do not say it well. */
  summary?: string;
  /** What a person has to know or do first. */
  note?: string;
  /** The account that it moves to a namespace of its own, which takes a person and not a step. */
  moves?: Subject;
  /** A guess at how many subjects lose something. */
  losers: number;
  /** The findings that it may close. */
  aimsAt: Set<OpenFinding>;
};

type UnnamedCandidate = Omit<Candidate, 'id' | 'aimsAt'>;

/** Each namespace of a change takes two dry runs. */
const MOST_NAMESPACES = 20;
const TOKEN_TECHNIQUE = 'read-token-secret';
const HOST_POD_TECHNIQUE = 'host-pod';

const kubernetesRoles = lazy(() => new Set(everyBaseline().roles.map(refText)));

/** What-if can tell what removing access closes and costs. It cannot for denying a request, or for mending a join. */
export const removesAccess = ({fix: {steps}}: Ranked): boolean =>
  steps.length > 0 && steps.every(step => changesRbac(step) && step.op !== 'create');

function ownFix(row: Ranked, findings: FindingIndex): Candidate {
  const {steps, text} = row.fix;
  const objects = [row.object, ...steps.map(({target}) => target)];
  const aimsAt = new Set(objects.flatMap(findings.about));
  return {id: () => row.id, steps: () => steps, note: text || undefined, losers: steps.length, aimsAt};
}

class Cuts {
  readonly byKey = new Map<string, Candidate>();
  private readonly grants: ReadonlyMap<Binding, AuditedGrant>;
  private readonly tokensByAccount;
  private readonly labels = new Map<Candidate, string[]>();
  /** Most chains end alike, and share those steps. */
  private readonly cutsOfStep = new Map<PathStep, Candidate[]>();

  constructor(
    private readonly state: State<FixKind>,
    private readonly search: Search,
    private readonly findings: FindingIndex,
  ) {
    this.grants = auditedGrants(state);
    const tokens = itemsOf(state.accountTokens).filter(token => !backsDockercfg(state, token));
    this.tokensByAccount = groupBy(tokens, ({namespace, account: name = ''}) => refText(account({namespace, name})));
  }

  /** `key` says what the change does, so its id is the same in every run. */
  private offer(key: string, aims: Iterable<OpenFinding>, make: () => UnnamedCandidate): Candidate {
    const id = (): string => shortHash(key, 16);
    const candidate = this.byKey.get(key) ?? {...make(), id, aimsAt: new Set()};
    this.byKey.set(key, candidate);
    for (const open of aims) candidate.aimsAt.add(open);
    return candidate;
  }

  /** Kubernetes and the products that are recognised keep their grants. */
  private unbind(binding: Binding, subject: Subject): Candidate[] {
    const isHolder = (named: Subject): boolean => refText(canonical(named)) === refText(subject);
    const grantee = this.grants.get(binding)?.grantees.find(each => isHolder(each.subject));
    if (grantee?.recognition.is !== 'unknown') return [];
    const cut = {steps: () => [unbinding(binding, isHolder)], losers: 1};
    return [this.offer(`unbind ${refText(subject)} from ${refText(binding)}`, this.findings.about(binding), () => cut)];
  }

  private isTeamsOwn(role: Role, {grantees}: AuditedGrant): boolean {
    const isRecognised = grantees.some(({recognition}) => recognition.is !== 'unknown');
    return !isRecognised && !role.aggregates && !kubernetesRoles().has(refText(role));
  }

  private narrow(binding: Binding): Candidate[] {
    const grant = this.grants.get(binding);
    if (!grant || !this.isTeamsOwn(grant.role, grant) || allowsEverything(grant.dangers)) return [];
    const {role, dangers} = grant;
    const inNamespace = binding.namespace !== undefined;
    const choices: Danger[][] = [...dangers.map(danger => [danger]), ...(dangers.length > 1 ? [dangers] : [])];
    return choices.map(chosen =>
      this.offer(`narrow ${refText(role)} ${inNamespace} ${chosen.map(({id}) => id)}`, [], () => ({
        steps: () => [narrowing(role, right => chosen.some(danger => ruleHolds(ruleFor(right), danger, inNamespace)))],
        losers: bindingsByRole(this.state).get(role)?.length ?? 1,
      })),
    );
  }

  private takingAway(binding: Binding, subjects: Subject[]): Candidate[] {
    return [...subjects.flatMap(subject => this.unbind(binding, subject)), ...this.narrow(binding)];
  }

  private deleteTokens(holder: Subject, aims: OpenFinding[]): void {
    const tokens = this.tokensByAccount.get(refText(holder));
    if (!tokens) return;
    const aboutTokens = tokens.flatMap(token => this.findings.about({...token, kind: 'Secret'}));
    this.offer(`delete ${tokens.map(keyOf).sort()}`, [...aims, ...aboutTokens], () => ({
      steps: () => tokens.map(token => deletion('Secret', token, `delete Secret ${keyOf(token)}`)),
      note: 'First give whoever uses the token a short-lived one',
      losers: tokens.length,
    }));
  }

  private move(holder: Subject, open: OpenFinding): void {
    this.offer(`move ${refText(holder)}`, [open], () => ({
      steps: () => [],
      summary: `move ${shortText(holder)} and its pods to a namespace of their own`,
      note: 'Deploy it again in a namespace where only cluster admins have rights, and bind it there',
      moves: holder,
      losers: 1,
    }));
  }

  /** A right to make pods cluster-wide has no namespace, and no label closes it. */
  label(names: (string | undefined)[], aims: Iterable<OpenFinding>): void {
    const sorted = unique(names).sort();
    const namespaces = sorted.flatMap(name => this.state.namespaces.items.get(name ?? '') ?? []).filter(canBeLabelled);
    if (namespaces.length === 0 || namespaces.length < sorted.length || sorted.length > MOST_NAMESPACES) return;
    const candidate = this.offer(`label ${sorted}`, aims, () => ({
      steps: () => namespaces.map(labelling),
      summary: labelText(namespaces.map(({name}) => name)),
      losers: 0,
    }));
    this.labels.set(
      candidate,
      namespaces.map(({name}) => name),
    );
  }

  /** To label several namespaces also closes whatever a label on some of them would. */
  joinAimsOfLabels(): void {
    const byFirstNamespace = groupBy(this.labels, ([, [first]]) => first);
    for (const [{aimsAt}, names] of this.labels) {
      const overlapping = names.flatMap(name => byFirstNamespace.get(name) ?? []);
      const smaller = overlapping.filter(([, theirs]) => theirs.every(name => names.includes(name)));
      for (const open of smaller.flatMap(([other]) => [...other.aimsAt])) aimsAt.add(open);
    }
  }

  /** Every namespace where the subject can run a privileged pod. One that is left out would keep the path open. */
  private hostPodNamespaces(subject: Subject): (string | undefined)[] {
    const moves = this.search.graph.start(subject).moves ?? [];
    const hostPods = moves.filter(({technique}) => technique?.id === HOST_POD_TECHNIQUE);
    return hostPods.map(({uses}) => uses?.[0]?.namespace);
  }

  /** Whoever takes this step: the subject at the start, a group that it is in, or whom the step before led to. */
  private takerOf(step: PathStep, label: string, bindings: Binding[]): Subject | undefined {
    const named = bindings.flatMap(({subjects}) => subjects).map(canonical);
    return named.find(subject => refText(subject) === (step.memberOf ?? label));
  }

  /** Returns the namespaces in which the chain, or a way beside it, runs a privileged pod. */
  private along(start: Subject, chain: Chain, open: OpenFinding): (string | undefined)[] {
    const namespaces: (string | undefined)[] = [];
    const remaining = [...chain.bindings];
    for (const [at, step] of chain.steps.entries()) {
      const previous = chain.steps[at - 1];
      const bindings = remaining.splice(0, step.bindings.length);
      const taker = this.takerOf(step, previous?.becomes ?? refText(start), bindings);
      if (!taker) continue;
      const cuts = this.cutsOfStep.get(step) ?? bindings.flatMap(binding => this.takingAway(binding, [taker]));
      this.cutsOfStep.set(step, cuts);
      for (const {aimsAt} of cuts) aimsAt.add(open);
      if (step.technique === HOST_POD_TECHNIQUE) namespaces.push(...this.hostPodNamespaces(taker));
      if (previous?.technique === TOKEN_TECHNIQUE) this.deleteTokens(taker, [open]);
      const isReachedAtHome = previous?.bindings.some(({namespace}) => namespace && namespace === taker.namespace);
      if (isReachedAtHome && taker.namespace !== 'kube-system') this.move(taker, open);
    }
    return namespaces;
  }

  /** Returns the namespaces whose labels may close it. */
  forGrant(open: OpenFinding & {found: Found<GrantFinding>}): (string | undefined)[] {
    const {binding, subjects} = open.found.finding;
    if (!isPath(open.found)) {
      for (const {aimsAt} of this.takingAway(binding, subjects.map(canonical))) aimsAt.add(open);
      return [];
    }
    const namespaces = subjects.map(canonical).flatMap(subject => {
      const chain = this.search.chainOf(subject);
      return chain ? this.along(subject, chain, open) : [];
    });
    this.label(namespaces, [open]);
    return namespaces;
  }

  forTokens({rule, subjects: [owner], severity}: Ranked): void {
    if (rule.id === 'account-long-lived-token' && owner && severity !== 'low') this.deleteTokens(owner, []);
  }
}

export function* candidatesFor(
  state: State<FixKind>,
  search: Search,
  rows: readonly Ranked[],
  findings: FindingIndex,
): Work<Candidate[]> {
  const cuts = new Cuts(state, search, findings);
  for (const opens of groupBy(findings.seriousGrants, ({row}) => row).values()) {
    const namespaces: (string | undefined)[] = [];
    yield* each(opens, open => namespaces.push(...cuts.forGrant(open)));
    cuts.label(namespaces, opens);
  }
  cuts.joinAimsOfLabels();
  for (const row of rows) cuts.forTokens(row);
  const ownFixes = rows.filter(removesAccess).map(row => ownFix(row, findings));
  return [...ownFixes, ...cuts.byKey.values()];
}
