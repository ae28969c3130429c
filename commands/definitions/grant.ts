import {fchmodSync, fstatSync} from 'node:fs';
import * as z from 'zod';
import {completeLoan, completeSubject} from '../../components/panes/completions.ts';
import {grantTo} from '../../components/panes/lending.ts';
import {grant} from '../../components/panes/people.ts';
import {checkNewFile, type Lending, lend, lendTo, loanOf, writeKubeconfig} from '../../src/app/lend.ts';
import type {Outcome} from '../../src/core/plan.ts';
import type {Planning} from '../../src/core/planning.ts';
import {output, subject, text, time} from '../../src/core/schema.ts';
import type {Session} from '../../src/core/session.ts';
import {lentUntilText} from '../../src/domain/grants/view.ts';
import {good, warn} from '../../src/text/line.ts';
import {MINUTE, moment} from '../../src/text/time.ts';
import {when} from '../../src/util/collections.ts';
import {Failure} from '../../src/util/failure.ts';
import {command} from '../cli/command.ts';
import {WRITE_FLAGS} from '../cli/flags.ts';
import type {Invocation} from '../cli/invocation.ts';
import {emit, wantsData} from '../cli/output.ts';
import {printEscaped} from '../cli/terminal.ts';
import {runWrite} from '../cli/write.ts';

/** The shell makes the file for `>` readable by others. */
function makePrivate(stdout: Invocation['stdout']): void {
  const {fd} = stdout as {fd?: number};
  if (fd !== undefined && fstatSync(fd).isFile()) fchmodSync(fd, 0o600);
}

type RunPlanning = (planning: Planning) => Promise<Outcome[]>;

async function bindSubject(invocation: Invocation, session: Session, loan: Lending, to: string, write: RunPlanning) {
  const lent = await lendTo(session, loan, to, write);
  if (!lent) return undefined;
  return emit(invocation, {
    items: () => [{name: loan.name, ...lent}],
    lines: () => [[good(lentUntilText(loan, lent, session.now()))]],
    incomplete: [],
  });
}

async function makeKubeconfig(
  invocation: Invocation,
  session: Session,
  loan: Lending,
  write: RunPlanning,
  file?: string,
) {
  const lent = await lend(session, loan, write);
  if (!lent) return undefined;
  const {kubeconfig, until} = lent;
  if (file) writeKubeconfig(file, kubeconfig);
  else makePrivate(invocation.stdout);
  if (!file && !wantsData(invocation)) printEscaped(invocation, kubeconfig);
  const shorter = Date.parse(until) < session.now() + loan.lifetime - MINUTE;
  return emit(invocation, {
    items: () => [{name: loan.name, until, ...(file ? {file} : {kubeconfig})}],
    lines: () => [],
    notes: [
      [good(`The kubeconfig${file ? ` in ${file}` : ''} works until ${moment(until, session.now())}.`)],
      ...when(shorter, [warn('That is less than you asked for: the server gives no more.')]),
    ],
    incomplete: [],
  });
}

export default command({
  name: 'grant',
  args: 'NAME',
  summary: 'Give access that ends by itself, to a user or group or as a kubeconfig',
  flags: {
    to: {value: 'SUBJECT', about: 'Bind this user or group, in one namespace; no kubeconfig is made'},
    clusterrole: {value: 'NAME', about: 'The ClusterRole to give'},
    role: {value: 'NAME', about: 'The Role to give'},
    for: {value: 'TIME', about: 'How long the access lasts, as in 2h'},
    reason: {value: 'TEXT', about: 'Why it is given; this is recorded on the grant'},
    certificate: {about: 'A client certificate in place of a token'},
    file: {value: 'FILE', about: 'Write the kubeconfig to this new file, with mode 600, in place of stdout'},
    ...WRITE_FLAGS,
  },
  examples: [
    'grant hotfix --to User/dana --clusterrole edit -n payments --for 2h --dry-run',
    'grant alice --clusterrole view -n payments --for 2h --dry-run',
  ],
  schema: output(
    z.object({
      name: text,
      until: time,
      subject: subject.optional(),
      file: text.optional(),
      kubeconfig: text.optional(),
    }),
  ),
  check({flags: {to, certificate, file}}) {
    if (to !== undefined && (certificate || file !== undefined))
      throw new Failure('--to makes no kubeconfig, so it does not go with --certificate or --file');
  },
  async run(invocation) {
    const loan = loanOf(invocation.args[0] ?? '', invocation.flags);
    const {file, to} = invocation.flags;
    const session = await invocation.open();
    if (file !== undefined && !invocation.flags['dry-run']) checkNewFile(file);
    let codeOfWrite = 1;
    const write: RunPlanning = async planning => {
      const {code, outcomes} = await runWrite(invocation, session, planning, {quiet: true});
      codeOfWrite = code;
      return outcomes;
    };
    const code =
      to === undefined
        ? await makeKubeconfig(invocation, session, loan, write, file)
        : await bindSubject(invocation, session, loan, to, write);
    return code ?? codeOfWrite;
  },
  open(ui, {args: [name = ''], flags}) {
    if (flags.file)
      throw new Failure('--file works only in the shell; here the kubeconfig is saved in the state folder');
    const loan = loanOf(name, flags);
    return flags.to === undefined ? grant(ui, loan) : grantTo(ui, loan, flags.to);
  },
  complete(ui, words) {
    return words.at(-2) === '--to' ? completeSubject(ui) : completeLoan(ui, words);
  },
});
