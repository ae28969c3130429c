import {whoami, whoamiLines} from '../src/identity/whoami.ts';
import {incompleteOf} from '../src/model/query.ts';
import {answer} from '../src/model/session.ts';
import type {Handler} from './invocation.ts';
import {emit} from './output.ts';

const command: Handler = async invocation => {
  const session = await invocation.open();
  const {value: me, gaps} = await answer(session, whoami);
  return emit(invocation, {
    items: () => (me ? [me] : []),
    lines: () => whoamiLines(me, session.now()),
    incomplete: incompleteOf(gaps),
  });
};
export default command;
