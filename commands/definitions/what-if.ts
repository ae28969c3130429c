import {flag, output, texts} from '../../src/core/schema.ts';
import {changeItem} from '../../src/domain/changes/schema.ts';
import {whatIfListing} from '../../src/domain/changes/view/what-if.ts';
import {findObject, type Proposal} from '../../src/domain/changes/what-if.ts';
import {Failure} from '../../src/util/failure.ts';
import {command} from '../cli/command.ts';
import {FILE_FLAG, LOG_FLAGS} from '../cli/flags.ts';
import {manifestReader} from '../cli/read-manifests.ts';
import {listed, respond} from '../cli/respond.ts';

function deletedBy(flags: {delete?: string[]; namespace?: string}): Proposal['deleted'] {
  return state => (flags.delete ?? []).map(typed => findObject(state, typed, flags.namespace));
}

export default command({
  name: 'what-if',
  summary: 'Who would lose and gain what; writes nothing',
  flags: {
    delete: {value: 'KIND/NAME', repeats: true, about: 'An object to take away; may be repeated'},
    filename: {...FILE_FLAG.filename, shellOnly: true},
    ...LOG_FLAGS,
  },
  examples: ['what-if --delete clusterrole/view', 'what-if -f FILE'],
  schema: output(changeItem, {lockout: flag.nullable(), notes: texts, refused: texts.optional()}),
  check({flags}) {
    if (!flags.delete && !flags.filename) throw new Failure('say what would change: --delete KIND/NAME, or -f FILE');
  },
  listing: ({flags}) => whatIfListing({deleted: deletedBy(flags)}),
  // Only the shell reads files.
  async run(invocation) {
    const {flags} = invocation;
    const manifestsIn = flags.filename && (await manifestReader(flags.filename, invocation));
    return respond(invocation, session => {
      const applied = manifestsIn?.(flags.namespace ?? session.defaultNamespace);
      return listed(invocation, session, whatIfListing({applied, deleted: deletedBy(flags)}));
    });
  },
});
