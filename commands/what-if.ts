import {findObject, whatIfListing} from '../src/audit/what-if.ts';
import {Failure} from '../src/model/failure.ts';
import type {Handler} from './invocation.ts';
import {show} from './output.ts';
import {readManifests} from './read-manifests.ts';

const whatIf: Handler = async invocation => {
  const {delete: deleted = [], filename, namespace} = invocation.flags;
  if (deleted.length === 0 && !filename) throw new Failure('say what would change: --delete KIND/NAME, or -f FILE');
  const session = await invocation.open();
  const applied = filename && (await readManifests(filename, invocation, namespace ?? session.defaultNamespace));
  return show(
    invocation,
    whatIfListing({applied, deleted: state => deleted.map(typed => findObject(state, typed, namespace))}),
    session,
  );
};
export default whatIf;
