import {whoCanKeys} from '../../components/panes/access-screens.ts';
import {completeRequest} from '../../components/panes/completions.ts';
import {verifyWhoCan} from '../../src/app/verify-who-can.ts';
import {output, request, texts} from '../../src/core/schema.ts';
import type {Session} from '../../src/core/session.ts';
import {ALL_PATH_KINDS} from '../../src/domain/escalation/kinds.ts';
import {permittedSchema} from '../../src/domain/escalation/schema.ts';
import {DIRECTORY_KINDS} from '../../src/domain/people/directory.ts';
import {whoCanListing} from '../../src/domain/people/view/access.ts';
import {RBAC_KINDS} from '../../src/domain/rbac/grants.ts';
import {resolveQuestion, VERBS} from '../../src/domain/rbac/question.ts';
import {verificationSchema} from '../../src/domain/rbac/schema.ts';
import {verificationLines} from '../../src/domain/rbac/view/verify.ts';
import {dim} from '../../src/text/line.ts';
import {when} from '../../src/util/collections.ts';
import {Failure, messageOf} from '../../src/util/failure.ts';
import {requestIn} from '../cli/arguments.ts';
import {command} from '../cli/command.ts';
import {LOG_FLAGS, SUBRESOURCE_FLAG} from '../cli/flags.ts';

/** On a cluster with more bindings than this, reading its pods and searching would take longer than the answer does. */
const MOST_BINDINGS_TO_SEARCH = 1000;

/** The indirect rows include paths to cluster-admin where what those rest on has been read. */
async function readForPaths(session: Session): Promise<void> {
  const {roleBindings, clusterRoleBindings} = await session.load([...RBAC_KINDS, 'discovery']);
  if (roleBindings.items.size + clusterRoleBindings.items.size <= MOST_BINDINGS_TO_SEARCH)
    await session.load(ALL_PATH_KINDS);
}

export default command({
  name: 'who-can',
  args: 'VERB TYPE[.GROUP][/NAME]|/URL',
  takesRequest: true,
  summary: 'Who may, and through what',
  flags: {
    ...SUBRESOURCE_FLAG,
    verify: {about: 'Check the answer against the API server', shellOnly: true},
    ...LOG_FLAGS,
  },
  examples: [
    'who-can get secrets -n payments',
    'who-can create pods --subresource exec --verify',
    'who-can get /metrics',
  ],
  schema: output(permittedSchema, {
    limited: permittedSchema.array(),
    indirect: permittedSchema.array().optional(),
    request,
    notes: texts,
    verification: verificationSchema.optional(),
  }),
  firstArguments: VERBS.filter(verb => verb !== '*'),
  check({flags}) {
    if (flags.verify && flags.from) throw new Failure('--verify asks the API server, so it does not go with --from');
  },
  async listing(line) {
    const typed = requestIn(line);
    // These load while RBAC does. A failure shows when the listing asks for them too.
    line.session.load(['cloud', ...DIRECTORY_KINDS]).catch(() => {});
    await readForPaths(line.session);
    return whoCanListing(typed);
  },
  async present(result, {args, flags, session, value}) {
    if (!flags.verify || !session.server) return result;
    try {
      const question = resolveQuestion(session.state(), requestIn({args, flags}));
      const verification = await verifyWhoCan(session.server, session.state(), question, value.rows);
      const hasCloudGrants = value.rows.some(({grants}) => grants.some(({binding}) => binding.origin));
      const unverified = when(hasCloudGrants, [dim("The cloud's grants cannot be checked this way, and were not.")]);
      const notes = [...(result.notes ?? []), ...verificationLines(verification), ...unverified];
      return {...result, extra: {...result.extra, verification}, notes};
    } catch (error) {
      return {
        ...result,
        incomplete: [...result.incomplete, {resource: 'subjectaccessreviews', reason: messageOf(error)}],
      };
    }
  },
  keys: line => whoCanKeys(requestIn(line)),
  complete: (ui, words) => completeRequest(ui, VERBS, words),
});
