import {DIFF_KINDS, diffListing} from '../src/audit/diff.ts';
import {gapsIn} from '../src/model/query.ts';
import {answer} from '../src/model/session.ts';
import {warn} from '../src/text/line.ts';
import type {Handler} from './invocation.ts';
import {emit, resultOf} from './output.ts';
import {say} from './terminal.ts';

const diff: Handler = async invocation => {
  const [oldPath = '', newPath] = invocation.args;
  const old = await invocation.open({from: [oldPath]});
  const current = await invocation.open(newPath === undefined ? {} : {from: [newPath]});
  if (old.origin === 'snapshot' && current.origin !== 'manifests' && old.address !== current.address)
    say(invocation, [[warn(`These may be different clusters: ${old.address} and ${current.address}.`)]]);
  const listing = diffListing(() => ({state: old.state(), now: old.now()}));
  const {value, gaps} = await answer(current, listing);
  const code = await emit(
    invocation,
    resultOf(invocation, listing, {value, gaps: [...gapsIn(old.state(), DIFF_KINDS), ...gaps]}, current.now()),
  );
  return value.rows.length > 0 ? 1 : code;
};
export default diff;
