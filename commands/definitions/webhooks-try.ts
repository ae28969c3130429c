import {tryFile} from '../../components/panes/webhooks.ts';
import {tryObjects} from '../../src/app/trial.ts';
import {incompleteOf} from '../../src/core/query.ts';
import {output} from '../../src/core/schema.ts';
import {trial} from '../../src/domain/admission/schema.ts';
import {trialItem} from '../../src/domain/admission/trial.ts';
import {Failure} from '../../src/util/failure.ts';
import {command} from '../cli/command.ts';
import {FILE_FLAG} from '../cli/flags.ts';
import {manifestReader} from '../cli/read-manifests.ts';
import {respond} from '../cli/respond.ts';

export default command({
  name: 'webhooks try',
  summary: 'What admission would do to some objects, by a dry run',
  flags: FILE_FLAG,
  examples: ['webhooks try -f FILE'],
  schema: output(trial),
  async run(invocation) {
    const {filename, output} = invocation.flags;
    if (!filename) throw new Failure('name the objects to try, with -f FILE');
    const manifestsIn = await manifestReader(filename, invocation, 'apart');
    return respond(invocation, async session => {
      const namespace = invocation.flags.namespace ?? session.defaultNamespace;
      const {trials, lines, gaps} = await tryObjects(session, manifestsIn(namespace), namespace, output === 'wide');
      return {
        items: () => trials.map(trialItem),
        lines: () => lines,
        incomplete: incompleteOf(gaps),
        problem: trials.some(({error}) => error !== undefined),
      };
    });
  },
  open(ui, {flags: {filename = [], namespace}}) {
    const [path, ...others] = filename;
    if (!path || others.length > 0) throw new Failure('name one file or folder to try, with -f FILE');
    return tryFile(ui, path, namespace);
  },
});
