// What the rules about bindings share: whom a finding names, how severe it is for them, and its fix.
import {type Audience, type Fix, fixBy, type GrantFinding, type GrantWords, type Severity} from '../../core/finding.ts';
import type {AccessRequest} from '../../kube/access.ts';
import type {Binding, Role, Subject} from '../../kube/objects.ts';
import {refText} from '../../kube/ref.ts';
import {each, type Work} from '../../util/work.ts';
import {amountsToAdmin} from '../distributions/recognise.ts';
import {RBAC_KINDS} from '../rbac/grants.ts';
import {principalKey} from '../rbac/subjects.ts';
import {managedText, narrowing, unbinding} from '../rbac/unbind.ts';
import {type AuditedGrant, GRANTEE_WANTS, type Grantee, granteeEvidence, severityFor} from './holders.ts';

export const GRANT_SOURCES = {needs: RBAC_KINDS, wants: GRANTEE_WANTS} as const;

/** What a rule has to say about a grant. One can serve all the grants that the rule flags. */
export type GrantJudgement = {
  /** The severity of the right, whoever holds it. */
  inItself(grant: AuditedGrant): Severity;
  /** By default: the same subjects or, for an ordinary grant in a namespace, the same role. */
  cause?(grant: AuditedGrant): string;
  describe(words: GrantWords, grant: AuditedGrant): ReturnType<GrantFinding['describe']>;
  /** Whether a product's own role should lose this right. */
  isSurplus?(right: AccessRequest, grant: AuditedGrant): boolean;
  /** What to do before the fix is run. */
  firstStep?: string;
};

export const unbindingFix = (binding: Binding, subjects: readonly Subject[]): Fix =>
  fixBy(unbinding(binding, subject => subjects.includes(subject)));

export const shippedFix = (owner: string): Fix => ({text: `Keep it, since ${owner} ships it`});

/** A product's account needs the rest of the product's role, so it must stay in the binding. */
const needsItsRole = ({role}: AuditedGrant, {recognition}: Grantee): boolean =>
  recognition.is === 'widened' &&
  !role.aggregates &&
  (role.product !== undefined || recognition.owner.claims?.test(role.name) === true);

function fixFor(grant: AuditedGrant, grantees: Grantee[], {isSurplus}: GrantJudgement): Fix {
  const {binding, role, bindingsOfRole = []} = grant;
  const {recognition} = grantees[0] as Grantee;
  // Unbinding a chart's controller breaks it, and only its makers know which of its rights it can do without.
  if (recognition.is === 'unconfirmed' && !amountsToAdmin(grant.dangers))
    return {text: `Check that ${recognition.owner} needs this right, and accept the finding if it does`};
  const strangers = grantees.filter(grantee => !needsItsRole(grant, grantee)).map(({subject}) => subject);
  if (strangers.length > 0) return unbindingFix(binding, strangers);
  const named = new Set(grantees.map(({subject}) => principalKey(subject)));
  const isShared = bindingsOfRole.some(({subjects}) => subjects.some(subject => !named.has(principalKey(subject))));
  if (isSurplus && !isShared) return fixBy(narrowing(role, right => isSurplus(right, grant)));
  const caution = isShared ? ', once you know that its other subjects do not need it' : '';
  return {text: `Take the added right out of ${refText(role)}${caution}`};
}

/** A large cluster has tens of thousands, and most are never shown. So all but the severity is worked out on demand. */
class JudgedGrant implements GrantFinding {
  readonly severity: Severity;

  constructor(
    private readonly grant: AuditedGrant,
    private readonly grantees: Grantee[],
    private readonly judgement: GrantJudgement,
  ) {
    this.severity = severityFor(judgement.inItself(grant), this.first, grant.role);
  }

  private get first(): Grantee {
    return this.grantees[0] as Grantee;
  }

  get binding(): Binding {
    return this.grant.binding;
  }

  get role(): Role {
    return this.grant.role;
  }

  get subjects(): Subject[] {
    return this.grantees.map(({subject}) => subject);
  }

  get audience(): Audience {
    return this.first.audience;
  }

  get shipped(): GrantFinding['shipped'] {
    const {recognition} = this.first;
    return recognition.is === 'shipped' ? recognition : undefined;
  }

  get cause(): string {
    if (this.judgement.cause) return this.judgement.cause(this.grant);
    if (this.severity === 'low' && this.binding.namespace) return this.role.name;
    return `${this.binding.kind} ${this.subjects.map(refText)}`;
  }

  describe(words: GrantWords): ReturnType<GrantFinding['describe']> {
    const {recognition} = this.first;
    const {message, evidence, phrase} = this.judgement.describe(words, this.grant);
    const beyond = recognition.is === 'widened' ? `, which is more than ${recognition.owner.name} ships` : '';
    const managed = this.shipped ? undefined : managedText(this.binding);
    return {
      phrase,
      message: message + beyond,
      evidence: [...granteeEvidence(this.first), ...evidence, ...(managed ? [managed] : [])],
    };
  }

  fix(): Fix {
    if (this.shipped) return shippedFix(this.shipped.owner);
    const fix = fixFor(this.grant, this.grantees, this.judgement);
    return {...fix, text: this.judgement.firstStep ?? fix.text};
  }
}

const isShipped = ({recognition}: Grantee): boolean => recognition.is === 'shipped';

/** It names the candidates that nobody ships, or all of them when the most pressing one is shipped. */
export function grantFinding(grant: AuditedGrant, candidates: Grantee[], judgement: GrantJudgement): GrantFinding {
  const namesAll = isShipped(candidates[0] as Grantee) || !candidates.some(isShipped);
  return new JudgedGrant(grant, namesAll ? candidates : candidates.filter(each => !isShipped(each)), judgement);
}

export function* judgeEach(
  grants: {values(): Iterable<AuditedGrant>},
  judge: (grant: AuditedGrant) => GrantFinding | undefined,
): Work<GrantFinding[]> {
  const findings: GrantFinding[] = [];
  function visit(grant: AuditedGrant): void {
    const finding = judge(grant);
    if (finding) findings.push(finding);
  }
  yield* each(grants.values(), visit, 100);
  return findings;
}
