import * as z from 'zod';
import {awaitJoinCommand} from '../../src/app/join-command.ts';
import {advice} from '../../src/core/command.ts';
import {succeeded} from '../../src/core/plan.ts';
import {output, text} from '../../src/core/schema.ts';
import {createTokenPlan, drawToken, tokenSettings} from '../../src/domain/tokens/create.ts';
import {adviceLines, aimLines, commandSpan, commandText} from '../../src/text/commands.ts';
import {bold, dim} from '../../src/text/line.ts';
import {messageOf} from '../../src/util/failure.ts';
import {command} from '../cli/command.ts';
import {WRITE_FLAGS} from '../cli/flags.ts';
import {emit} from '../cli/output.ts';
import {runWrite} from '../cli/write.ts';

export default command({
  name: 'tokens create',
  summary: 'Make a bootstrap token and print it once',
  flags: {
    ttl: {value: 'TIME', about: 'How long it works (default 24h; 0 is for ever)'},
    description: {value: 'TEXT', about: 'What it is for'},
    groups: {value: 'LIST', repeats: true, about: "Extra groups (default kubeadm's)"},
    usages: {value: 'LIST', repeats: true, about: 'signing, authentication or both (default)'},
    'print-join-command': {about: 'Print the whole join command of kubeadm, k3s or RKE2'},
    ...WRITE_FLAGS,
  },
  examples: ['tokens create --ttl 2h --print-join-command'],
  schema: output(z.object({id: text, token: text, joinCommand: text.optional()})),
  async run(invocation) {
    const settings = tokenSettings(invocation.flags);
    const made = drawToken();
    const session = await invocation.open();
    const {code, outcomes} = await runWrite(invocation, session, createTokenPlan(made, settings), {quiet: true});
    if (!outcomes.some(succeeded)) return code;
    const token = `${made.id}.${made.secret}`;
    // Whatever goes wrong now, the token must still be shown: this is its only chance.
    const {command, problem} = invocation.flags['print-join-command']
      ? await awaitJoinCommand(session, made).catch(error => ({command: undefined, problem: advice(messageOf(error))}))
      : {};
    await emit(invocation, {
      items: () => [{id: made.id, token, joinCommand: command && commandText(command)}],
      lines: () => [[command ? commandSpan(command) : token]],
      notes: problem ? aimLines(adviceLines(problem), session.kubectlFlags) : [],
      incomplete: [],
    });
    return problem ? 1 : code;
  },
  async open(ui, {flags}) {
    const made = drawToken();
    if (!(await ui.write(createTokenPlan(made, tokenSettings(flags)))).some(succeeded)) return;
    const {command, problem} =
      (await ui.wait('Waiting for its signature', awaitJoinCommand(ui.session, made)).catch(() => undefined)) ?? {};
    ui.report([
      [dim('Copy this now. It is shown only once, until the next key.')],
      [command ? {...commandSpan(command), bold: true} : bold(`${made.id}.${made.secret}`)],
      ...(problem ? adviceLines(problem) : []),
    ]);
  },
});
