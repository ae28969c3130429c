import {SUBJECT_KEYS} from '../../components/panes/access-screens.ts';
import {reaches} from '../../src/core/finding.ts';
import {gapsIn, unreadGaps} from '../../src/core/query.ts';
import {output} from '../../src/core/schema.ts';
import {answer, type Session} from '../../src/core/session.ts';
import {DIFF_KINDS} from '../../src/domain/changes/kinds.ts';
import {changeItem} from '../../src/domain/changes/schema.ts';
import {diffListing} from '../../src/domain/changes/view/diff.ts';
import {warn} from '../../src/text/line.ts';
import {Failure} from '../../src/util/failure.ts';
import {command} from '../cli/command.ts';
import {failOnFlag} from '../cli/flags.ts';
import type {Invocation} from '../cli/invocation.ts';
import {emit, type Result, resultOf} from '../cli/output.ts';
import {respond} from '../cli/respond.ts';

const FLAGS = {
  ...failOnFlag('low'),
  base: {value: 'REVISION', about: 'Compare the folder OLD of a git repository with that revision', shellOnly: true},
} as const;

const DOCUMENTS = ['markdown', 'sarif'];

async function compare(invocation: Invocation<typeof FLAGS>, old: Session, current: Session): Promise<Result> {
  const listing = diffListing(() => ({state: old.state(), now: old.now()}));
  const {value, gaps} = await answer(current, listing);
  const oldGaps = gapsIn(old.state(), [...DIFF_KINDS, 'cloud']).concat(unreadGaps(old.state()));
  const result = resultOf(invocation, listing, {value, gaps: [...oldGaps, ...gaps]}, current);
  if (old.origin === 'snapshot' && current.origin !== 'manifests' && old.address !== current.address)
    result.notes?.unshift([warn(`These may be different clusters: ${old.address} and ${current.address}.`)]);
  const failOn = invocation.flags['fail-on'] ?? 'low';
  return {...result, problem: value.rows.some(({severity}) => reaches(severity, failOn))};
}

export default command({
  name: 'diff',
  args: 'OLD [NEW]',
  summary: 'What access changed; NEW defaults to the cluster',
  flags: FLAGS,
  outputs: DOCUMENTS,
  examples: ['diff monday.json', 'diff --base origin/main . -o markdown'],
  schema: output(changeItem),
  check({args, flags}) {
    if (flags.base === undefined && DOCUMENTS.includes(flags.output ?? ''))
      throw new Failure(`-o ${flags.output} goes with --base`);
    if (flags.base !== undefined && (args.length > 1 || flags.from || flags.with))
      throw new Failure('--base compares one folder with a revision, as in: gatehouse diff --base main .');
  },
  async run(invocation) {
    const {base, 'fail-on': failOn = 'low'} = invocation.flags;
    if (base !== undefined) return (await import('../cli/against-base.ts')).diffAgainstBase(invocation, base, failOn);
    const [oldPath = '', newPath] = invocation.args;
    const old = await invocation.open({from: [oldPath], with: undefined});
    if (newPath === undefined) return respond(invocation, current => compare(invocation, old, current));
    return emit(invocation, await compare(invocation, old, await invocation.open({from: [newPath]})));
  },
  async open(ui, {args: [path = '', newPath]}) {
    if (newPath !== undefined) throw new Failure('here, diff compares one snapshot with the cluster');
    const old = await ui.wait('Reading the snapshot', ui.host.readSnapshot(path));
    if (!old) return;
    const title = `changes since the snapshot of ${new Date(old.now).toISOString().slice(0, 16)}Z`;
    ui.open({title, listing: diffListing(() => old), keys: SUBJECT_KEYS});
  },
});
