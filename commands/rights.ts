import {rightsOf} from '../src/rbac/rights.ts';
import {parseSubject} from '../src/rbac/subjects.ts';
import type {Handler} from './invocation.ts';
import {show} from './output.ts';

const rights: Handler = invocation =>
  show(invocation, rightsOf(parseSubject(invocation.args[0] ?? ''), invocation.flags.namespace));
export default rights;
