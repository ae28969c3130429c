import {readInputs} from '../src/cluster/input-files.ts';
import {explanationOf} from '../src/explain/explain.ts';
import {Failure} from '../src/model/failure.ts';
import {incompleteOf} from '../src/model/query.ts';
import {answer} from '../src/model/session.ts';
import type {Handler} from './invocation.ts';
import {emit} from './output.ts';

const explain: Handler = async invocation => {
  const typed = invocation.args.join(' ');
  const query = explanationOf(typed === '-' ? ((await readInputs(['-'], invocation.stdin))[0]?.text ?? '') : typed);
  if (!query)
    throw new Failure(
      'that is not an error that gatehouse knows; give it a whole Forbidden, webhook or kubeadm join error, in single quotes or on stdin with -',
    );
  const {value, gaps} = await answer(await invocation.open(), query);
  return emit(invocation, {items: () => [value.item], lines: () => value.lines, incomplete: incompleteOf(gaps)});
};
export default explain;
