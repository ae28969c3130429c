// A path to cluster-admin, drawn as a chain.
import type {Subject} from '../../../kube/objects.ts';
import {refText} from '../../../kube/ref.ts';
import {chainLines, type DrawnLink} from '../../../text/chain.ts';
import {bad, bold, dim, type Line, warn} from '../../../text/line.ts';
import {count} from '../../../text/words.ts';
import {when} from '../../../util/collections.ts';
import {shortText} from '../../rbac/subjects.ts';
import type {Chain, PathStep} from '../moves.ts';
import {inWords, isDirect} from '../paths.ts';

function evidenceOf({bindings, memberOf, through, caveat}: PathStep): Line[] {
  const givenBy = `given by ${bindings.map(refText).join(' + ')}${memberOf ? ` as ${memberOf}` : ''}`;
  return [
    ...when(bindings.length > 0, [dim(givenBy)]),
    ...when(through, [dim(`through ${through}`)]),
    ...when(caveat, [warn(`but ${caveat}`)]),
  ];
}

const linkOf = (step: PathStep, withEvidence: boolean): DrawnLink => ({
  how: [
    [
      inWords(step),
      ...when(step.proof === 'inferred', dim(' (inferred)')),
      ...when(step.caveat && !withEvidence, warn(' (not certain)')),
    ],
    ...(withEvidence ? evidenceOf(step) : []),
  ],
  to: step.becomes === 'cluster-admin' ? {...bad(step.becomes), bold: true} : bold(step.becomes),
});

/** With evidence, each step also names the bindings that allow it, and what might stop it. */
export const pathChain = (start: Line, steps: readonly PathStep[], withEvidence = true): Line[] =>
  chainLines(
    start,
    steps.map(step => linkOf(step, withEvidence)),
  );

export function pathHeadline(subject: Subject, chain: Chain): string {
  const ability = isDirect(chain)
    ? 'is cluster-admin'
    : `can become cluster-admin in ${count(chain.steps.length, 'step')}`;
  return `${shortText(subject)} ${ability}`;
}
