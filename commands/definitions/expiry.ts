import {output} from '../../src/core/schema.ts';
import {endsWithin} from '../../src/domain/expiry/listing.ts';
import {endingSchema} from '../../src/domain/expiry/schema.ts';
import {expiryListing} from '../../src/domain/expiry/view.ts';
import {warn} from '../../src/text/line.ts';
import {inScope} from '../../src/text/listing.ts';
import {durationFlag} from '../../src/text/time.ts';
import {count} from '../../src/text/words.ts';
import {command} from '../cli/command.ts';

export default command({
  name: 'expiry',
  summary: 'When each credential and certificate expires, soonest first',
  flags: {within: {value: 'TIME', about: 'Exit 1 if anything expires within this time, as in 30d', shellOnly: true}},
  examples: ['expiry', 'expiry --within 30d'],
  schema: output(endingSchema),
  check: ({flags}) => void (flags.within !== undefined && durationFlag('within', flags.within)),
  listing: () => expiryListing,
  present(result, {flags: {within, namespace}, session, listing, value}) {
    if (within === undefined) return result;
    const time = durationFlag('within', within);
    const soon = inScope(listing.format, value.rows, namespace).filter(ending =>
      endsWithin(ending, time, session.now()),
    );
    if (soon.length === 0) return result;
    const alarm = [warn(`${count(soon.length, 'of these ends', 'of these end')} within ${within}.`)];
    return {...result, problem: true, notes: [alarm, ...(result.notes ?? [])]};
  },
  keys: () => [],
});
