import {completeRequest} from '../../components/panes/completions.ts';
import {EMERGENCY_KEYS} from '../../components/panes/webhooks.ts';
import {matchListing} from '../../src/app/match.ts';
import {output} from '../../src/core/schema.ts';
import {labelsIn} from '../../src/domain/admission/request.ts';
import {match} from '../../src/domain/admission/schema.ts';
import {requestIn} from '../cli/arguments.ts';
import {command} from '../cli/command.ts';
import {SUBRESOURCE_FLAG} from '../cli/flags.ts';

const VERBS = ['create', 'update', 'delete', 'connect'];

export default command({
  name: 'webhooks match',
  args: 'VERB TYPE[/NAME]',
  takesRequest: true,
  summary: 'The webhooks that a request would meet, in order; -o wide says why the others are skipped',
  flags: {...SUBRESOURCE_FLAG, labels: {value: 'K=V,…', about: 'The labels of the object being sent'}},
  examples: ['webhooks match create pods -n payments -o wide'],
  schema: output(match, {skipped: match.array().optional()}),
  firstArguments: VERBS,
  check: ({flags}) => void labelsIn(flags.labels),
  listing: ({args, flags, session, inUi}) =>
    matchListing(
      session,
      {...requestIn({args, flags}), labels: labelsIn(flags.labels)},
      inUi || flags.output === 'wide',
    ),
  keys: () => EMERGENCY_KEYS,
  complete: (ui, words) => completeRequest(ui, VERBS, words),
});
