import {trialItem, tryObjects} from '../src/admission/trial.ts';
import {Failure} from '../src/model/failure.ts';
import {incompleteOf} from '../src/model/query.ts';
import type {Handler} from './invocation.ts';
import {emit} from './output.ts';
import {readManifests} from './read-manifests.ts';

const tryFiles: Handler = async invocation => {
  const {filename, output} = invocation.flags;
  if (!filename) throw new Failure('name the objects to try: gatehouse webhooks try -f FILE');
  const session = await invocation.open();
  const namespace = invocation.flags.namespace ?? session.defaultNamespace;
  const manifests = await readManifests(filename, invocation, namespace);
  const {trials, lines, gaps} = await tryObjects(session, manifests, namespace, output === 'wide');
  const code = await emit(invocation, {
    items: () => trials.map(trialItem),
    lines: () => lines,
    incomplete: incompleteOf(gaps),
  });
  return trials.some(({error}) => error !== undefined) ? 1 : code;
};
export default tryFiles;
