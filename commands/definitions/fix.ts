import * as z from 'zod';
import {applyByIds, showChanges} from '../../components/panes/fixes.ts';
import {planFixes, searchForFixes} from '../../src/app/fix.ts';
import {number, output} from '../../src/core/schema.ts';
import {answer, type Session, whyNoWrites} from '../../src/core/session.ts';
import type {AuditOptions} from '../../src/domain/audit/listing.ts';
import {scopeFlagsFor} from '../../src/domain/fix/plans.ts';
import {otherFixes, proposalItem} from '../../src/domain/fix/schema.ts';
import {chosenBy} from '../../src/domain/fix/search.ts';
import {detailsOf} from '../../src/domain/fix/view.ts';
import {readAccepted} from '../../src/sources/files/accepted-file.ts';
import {dim} from '../../src/text/line.ts';
import {when} from '../../src/util/collections.ts';
import {Failure} from '../../src/util/failure.ts';
import {OUTPUTS} from '../../src/writes/schema.ts';
import {command} from '../cli/command.ts';
import {ACCEPTED_FLAG, ALL_FLAG, KUBELETS_FLAG, LOG_FLAGS, WRITE_FLAGS} from '../cli/flags.ts';
import type {Invocation} from '../cli/invocation.ts';
import {type Result, resultOf} from '../cli/output.ts';
import {respond} from '../cli/respond.ts';
import {runWrite} from '../cli/write.ts';

async function listChanges(invocation: Invocation, session: Session, options: AuditOptions): Promise<Result> {
  const listing = await searchForFixes(session, options);
  const answered = await answer(session, listing);
  const {rows} = answered.value;
  const result = resultOf(invocation, listing, answered, session);
  const isWide = invocation.flags.output === 'wide';
  const hint = dim('`gatehouse fix ID` shows the plan and asks. -o wide adds the details of every change.');
  return {
    ...result,
    lines: () => [...detailsOf(isWide ? rows : rows.slice(0, 1)), ...result.lines()],
    notes: [...(result.notes ?? []), ...when(rows.length > 0 && !invocation.flags.output, [hint])],
  };
}

export default command({
  name: 'fix',
  args: '[ID…]',
  listsWithoutArguments: true,
  summary: 'The changes that close the most findings for the least loss; with ids, apply them',
  flags: {
    include: {
      value: 'KIND/NAME',
      repeats: true,
      about: 'Also change this object, although Helm, Flux or Argo CD would put it back; may be repeated',
    },
    ...ALL_FLAG,
    ...ACCEPTED_FLAG,
    ...KUBELETS_FLAG,
    ...LOG_FLAGS,
    ...WRITE_FLAGS,
  },
  examples: ['fix', 'fix ID --dry-run'],
  schema: z.union([output(proposalItem, {otherFixes, untried: number}), OUTPUTS.write]),
  check({args, flags}) {
    const stray = (['include', 'yes', 'force', 'dry-run'] as const).find(name => flags[name]);
    if (stray && args.length === 0) throw new Failure(`--${stray} goes with the id of a change or of a finding`);
  },
  async run(invocation) {
    const {args, flags} = invocation;
    const accepted = readAccepted(flags.accepted);
    // For manifests, -n only places objects.
    const optionsFor = ({origin}: Session): AuditOptions => ({
      all: flags.all,
      kubelets: flags.kubelets,
      namespace: origin === 'manifests' ? undefined : flags.namespace,
      accepted,
    });
    if (args.length === 0) return respond(invocation, session => listChanges(invocation, session, optionsFor(session)));
    const session = await invocation.open();
    const {value: chosen} = await answer(session, chosenBy(args, optionsFor(session)));
    const scopeFlags = [
      ...scopeFlagsFor(optionsFor(session)),
      ...(flags.accepted ? ['--accepted', flags.accepted] : []),
    ];
    const planning = await planFixes(session, chosen, {include: flags.include, scopeFlags});
    return (await runWrite(invocation, session, planning)).code;
  },
  open(ui, {args, flags: {all, kubelets, include, namespace = ui.namespace}}) {
    const options = {all, kubelets, namespace, accepted: ui.host.accepted};
    if (args.length === 0) return showChanges(ui, options);
    const refusal = whyNoWrites(ui.session);
    if (refusal) throw new Failure(refusal);
    return applyByIds(ui, args, options, include);
  },
});
