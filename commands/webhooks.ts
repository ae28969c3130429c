import {fixLines, hooksListing} from '../src/admission/listing.ts';
import {matchListing} from '../src/admission/match-listing.ts';
import {failOpenPlan, restorePlan} from '../src/admission/plans.ts';
import {labelsIn} from '../src/admission/request.ts';
import {mapQuery} from '../src/model/query.ts';
import type {Handler} from './invocation.ts';
import {show} from './output.ts';
import {write} from './write.ts';

export const list: Handler = invocation =>
  show(invocation, {
    ...hooksListing,
    ...mapQuery(hooksListing, value => ({
      ...value,
      appendix: fixLines(value.rows, invocation.flags.output === 'wide'),
    })),
  });

export const match: Handler = async invocation => {
  const {
    args: [verb = '', target = ''],
    flags: {subresource, namespace, labels, output},
  } = invocation;
  const typed = {verb, target, subresource, namespace, labels: labelsIn(labels)};
  const session = await invocation.open();
  return show(invocation, await matchListing(session, typed, output === 'wide'), session);
};

export const failOpen: Handler = invocation => write(invocation, failOpenPlan(invocation.args[0] ?? ''));

export const restore: Handler = invocation => write(invocation, restorePlan(invocation.args[0] ?? ''));
