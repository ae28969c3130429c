import {accessKeys} from '../../components/panes/access-screens.ts';
import {completeRequest} from '../../components/panes/completions.ts';
import {followed} from '../../components/panes/log.ts';
import {output} from '../../src/core/schema.ts';
import {sliceOf} from '../../src/core/state.ts';
import {type DoerItem, doerItem} from '../../src/domain/activity/schema.ts';
import {whoDid} from '../../src/domain/activity/view/who-did.ts';
import {filterFor} from '../../src/domain/activity/who-did.ts';
import {VERBS} from '../../src/domain/rbac/question.ts';
import {canonical, user} from '../../src/domain/rbac/subjects.ts';
import {BUILT_IN_TYPES} from '../../src/kube/baselines.ts';
import type {LogFilter} from '../../src/kube/logged.ts';
import {when} from '../../src/util/collections.ts';
import {type RequestLine, requestIn} from '../cli/arguments.ts';
import {command} from '../cli/command.ts';
import {LOG_FLAGS, SUBRESOURCE_FLAG} from '../cli/flags.ts';

const logFilterFor = (line: RequestLine): LogFilter => filterFor({discovery: sliceOf(BUILT_IN_TYPES)}, requestIn(line));

export default command({
  name: 'who-did',
  args: 'VERB TYPE[.GROUP][/NAME]|/URL',
  takesRequest: true,
  summary: 'Who really made such requests, by the audit log; VERB may be *',
  flags: {...SUBRESOURCE_FLAG, ...LOG_FLAGS},
  examples: [
    'who-did get secrets/db -n payments --log PATH',
    'who-did create pods --subresource exec --log PATH --since 24h',
  ],
  schema: output(doerItem, {indirect: doerItem.array()}),
  needsLog: true,
  log: line => ({alone: true, ...logFilterFor(line)}),
  listing(line) {
    const isData = ['json', 'yaml'].includes(line.flags.output ?? '');
    return whoDid(requestIn(line), 'two tables', isData ? 'by user' : 'by user and impersonator');
  },
  // The UI's log keeps no counts by name, so it is read anew for this one question.
  open: (ui, line) =>
    ui.open({
      title: ['who-did', ...line.args, ...when(line.flags.namespace, `-n ${line.flags.namespace}`)].join(' '),
      listing: followed(ui, logFilterFor(line), whoDid(requestIn(line), 'one table', 'by user and impersonator')),
      keys: accessKeys<DoerItem>({subject: row => canonical(user(row.impersonatedBy[0] ?? row.user))}),
    }),
  complete: (ui, words) => completeRequest(ui, VERBS, words),
});
