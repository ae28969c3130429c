// A team's own rules: who alone, who never, and who must be able to make a request.
import {type Finding, type Rule, rule, type Severity} from '../../core/finding.ts';
import {itemsOf, type State} from '../../core/state.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {refOf, refText} from '../../kube/ref.ts';
import {groupBy, uniqueBy, when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import type {Work} from '../../util/work.ts';
import {OVERLAY_KINDS, withCloudGrants} from '../cloud/overlay.ts';
import {alsoKnownAs, DIRECTORY_KINDS, type DirectoryKind, directory, MEMBER_KINDS} from '../people/directory.ts';
import {iamMappings, listedName} from '../rbac/aws-auth.ts';
import {isDefaultGrant} from '../rbac/defaults.ts';
import {RBAC_KINDS, type RbacKind} from '../rbac/grants.ts';
import {type Question, resolveQuestion, type Typed, VERBS} from '../rbac/question.ts';
import {canonical, group, impliedGroups, isEveryone, parseSubject, principalKey, user} from '../rbac/subjects.ts';
import {answerWhoCan, type WhoRow} from '../rbac/who-can.ts';
import {matches} from './accepted.ts';

/** In a subject's name or namespace, a `*` stands for any text. */
export type TeamRule = {
  name: string;
  /** The question as it was written, and as it was parsed. */
  text: string;
  question: Typed;
  severity: Severity;
  only?: Subject[];
  never?: Subject[];
  must?: Subject[];
};

type Access = {subject: Subject; binding: Binding};
type SubjectState = State<DirectoryKind | 'accounts'>;

const fits = (pattern: Subject, subject: Subject): boolean => matches(refText(pattern), principalKey(subject));

const accessIn = (rows: WhoRow[]): Access[] =>
  rows.flatMap(({subject, grants}) => grants.map(({binding}) => ({subject, binding})));

/** The pattern itself stands for those whom no list shows. */
function subjectsFitting(state: SubjectState, pattern: Subject): Subject[] {
  const accounts = itemsOf(state.accounts).map(({namespace, name}) => parseSubject(`sa/${namespace}/${name}`));
  const known = [...accounts, ...directory(state).values.map(({subject}) => subject)];
  const logins = iamMappings(state).filter(mapping =>
    [mapping.arn, listedName(mapping)].some(name => fits(pattern, user(name))),
  );
  return [pattern, ...known.filter(subject => fits(pattern, subject)), ...logins.map(({arn}) => user(arn))];
}

/** What is granted to a subject itself, to its implicit groups, and to the groups that it is known to be in. */
function accessOf(state: SubjectState, pattern: Subject, all: Access[]): Access[] {
  const holders = subjectsFitting(state, pattern).flatMap(subject => [
    subject,
    ...impliedGroups(subject).map(group),
    ...alsoKnownAs(state, subject),
  ]);
  const keys = new Set(holders.map(principalKey));
  return all.filter(({subject}) => fits(pattern, subject) || keys.has(principalKey(subject)));
}

function breaches({text, severity}: TeamRule, access: Access[], why: string): Finding[] {
  return [...groupBy(access, ({binding}) => binding)].map(([binding, through]) => {
    const subjects = uniqueBy(
      through.map(({subject}) => canonical(subject)),
      refText,
    );
    return {
      severity,
      object: refOf(binding),
      subjects,
      isAboutAccess: true,
      message: `${subjects.map(refText).join(', ')} may ${text}, ${why}`,
      evidence: [`through ${refText(binding.roleRef)}`],
      fix: 'Take away that grant, or change the rule',
    };
  });
}

/** A rule with a mistyped question would pass for ever. A verb of the team's own is one that some role names. */
function checkQuestion(state: State<RbacKind>, {name, question: {verb}}: TeamRule, {doubts}: Question): void {
  const [doubt] = doubts;
  const roles = [...itemsOf(state.roles), ...itemsOf(state.clusterRoles)];
  const isOwnVerb = !VERBS.includes(verb) && roles.some(({rules}) => rules.some(({verbs}) => verbs.includes(verb)));
  if (doubt && !isOwnVerb) throw new Failure(`the question of the rule ${name} seems mistyped: ${doubt}`);
}

export const asAuditRule = (team: TeamRule): Rule =>
  rule({
    id: team.name,
    title: `The team's rule on who may ${team.text}`,
    phrase: "Team's own rule is broken",
    needs: [...RBAC_KINDS, 'cloud', ...(team.never || team.must ? [...MEMBER_KINDS, 'awsAuth' as const] : [])],
    wants: [...OVERLAY_KINDS, ...DIRECTORY_KINDS, 'discovery', 'version', 'unread'],
    *run(plain): Work<Finding[]> {
      const {name, text, severity, only, never = [], must = []} = team;
      const question = resolveQuestion(plain, team.question);
      checkQuestion(plain, team, question);
      const state = withCloudGrants(plain, question.request.namespace);
      const {direct, limited} = yield* answerWhoCan(state, question);
      // Whoever may read one Secret by name breaks a rule about Secrets too.
      const all = accessIn([...direct, ...limited]);
      const isShipped = ({subject, binding}: Access): boolean =>
        !isEveryone(subject) && isDefaultGrant(state, binding, subject);
      const namesOf = (subject: Subject): Subject[] => [
        subject,
        ...alsoKnownAs(state, subject).filter(({kind}) => kind === 'User'),
      ];
      const isAllowed = ({subject}: Access): boolean =>
        !only || only.some(pattern => namesOf(subject).some(name => fits(pattern, name)));
      const outsiders = all.filter(at => !isShipped(at) && !isAllowed(at));
      const inFull = accessIn(direct).filter(({binding}) => !(question.everyNamespace && binding.namespace));
      const lacking = must.filter(pattern => accessOf(state, pattern, inFull).length === 0);
      return [
        ...breaches(team, outsiders, `which ${name} allows only to others`),
        ...never.flatMap(pattern =>
          breaches(team, accessOf(state, pattern, all), `which ${name} forbids to ${refText(pattern)}`),
        ),
        ...lacking.map(subject => ({
          severity,
          object: subject,
          subjects: [subject],
          message: `${refText(subject)} may not ${text}, which ${name} requires`,
          evidence: when(state.unread.items.size > 0, 'what could not be read may grant it'),
          fix: 'Grant it, or change the rule',
        })),
      ];
    },
  });
