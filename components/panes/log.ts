// The audit log in the UI: attaching one, its period, a subject's activity, and tightening its rights.
import {askedOfLog} from '../../src/app/with-log.ts';
import {type AuditLog, whyNoWrites} from '../../src/core/session.ts';
import {loggedNameOf} from '../../src/domain/activity/activity.ts';
import {tightenFilter} from '../../src/domain/activity/tighten.ts';
import {activityOf, requestsOf} from '../../src/domain/activity/view/activity.ts';
import {tightenPlan} from '../../src/domain/activity/view/tighten.ts';
import {startAt} from '../../src/domain/incident/start.ts';
import {shortText} from '../../src/domain/rbac/subjects.ts';
import type {LogFilter, LogWindow} from '../../src/kube/logged.ts';
import type {Subject} from '../../src/kube/objects.ts';
import type {Listing} from '../../src/text/listing.ts';
import {timeFlag} from '../../src/text/time.ts';
import {Failure} from '../../src/util/failure.ts';
import type {KeyBinding, KeyContext, ListScreen, Ui, UiCommand} from '../state/screen.ts';
import {traceScreen} from './incident.ts';

const NO_LOG = 'there is no audit log; attach one with :log PATH';

export const needsLog = ({ui}: Pick<KeyContext<unknown>, 'ui'>): string | undefined =>
  ui.session.log ? undefined : NO_LOG;

function logIn({session}: Ui): AuditLog {
  if (!session.log) throw new Failure(NO_LOG);
  return session.log;
}

/** The listing, answered from a reading of the log that is narrowed to its question and kept current. */
export function followed<R>(ui: Ui, filter: LogFilter, listing: Listing<R>): Listing<R> {
  const log = logIn(ui);
  log.follow(filter);
  return askedOfLog(listing, () => log.follow(filter));
}

export async function tighten(ui: Ui, subject: Subject): Promise<unknown> {
  const refusal = whyNoWrites(ui.session);
  if (refusal) throw new Failure(`${refusal}. In the shell, gatehouse tighten prints the roles and writes nothing`);
  const reading = logIn(ui).about(tightenFilter(loggedNameOf(subject)));
  const read = await ui.wait('Reading the log', reading.load(['log'])).finally(reading.close);
  return (
    read &&
    ui.write(
      askedOfLog(tightenPlan(subject), () => read.log),
      'on a screen',
    )
  );
}

export const TIGHTEN_KEY = {
  keys: ['z'],
  label: 'Tighten: replace its bindings with roles for what the log shows it to need',
  hint: 'tighten',
  writes: true as const,
};

type ActivityView = 'grouped' | 'in time order';

export function activityScreen(
  ui: Ui,
  subject: Subject,
  credential?: string,
  view: ActivityView = 'grouped',
): ListScreen {
  const filter = {name: loggedNameOf(subject), credential, listRequests: true};
  const otherView = view === 'grouped' ? 'in time order' : 'grouped';
  const listing: Listing<unknown> = view === 'grouped' ? activityOf(subject) : requestsOf(subject);
  return {
    title: `activity of ${shortText(subject)}${view === 'grouped' ? '' : ', newest first'}`,
    listing: followed(ui, filter, listing),
    keys: [
      {
        keys: ['v'],
        label: 'Show each request in time order, or group them again',
        hint: otherView,
        run: ({ui}) => ui.go({to: 'replace', screen: activityScreen(ui, subject, credential, otherView)}),
      },
      {
        keys: ['t'],
        label: 'Trace what came from it',
        hint: 'trace',
        run: ({ui}) => ui.open(traceScreen(startAt(subject))),
      },
      {...TIGHTEN_KEY, run: ({ui}) => tighten(ui, subject)},
    ],
  };
}

const WHOLE_LOG = 'all';

const PERIOD_EXAMPLE = `2h, 3h to 1h, an RFC 3339 time, or ${WHOLE_LOG}`;

/** The errors of `timeFlag` name a flag, and none is typed here. */
function timeIn(word: string): number {
  try {
    return timeFlag('since', word);
  } catch {
    throw new Failure(`"${word}" is not a duration or a time; type ${PERIOD_EXAMPLE}`);
  }
}

/** `2h`, a time, `FROM to UNTIL` or `all`. */
function windowIn(text: string): LogWindow {
  const [from, until, ...more] = text.split(/\s+/).filter(word => word && word !== 'to');
  if (more.length > 0) throw new Failure('a period has a start and at most one end, as in: 3h to 1h');
  const window = {
    since: from === undefined || from === WHOLE_LOG ? undefined : timeIn(from),
    until: until === undefined ? undefined : timeIn(until),
  };
  if ((window.since ?? 0) > (window.until ?? Number.POSITIVE_INFINITY))
    throw new Failure('that period ends before it starts; swap the two');
  return window;
}

export const PERIOD_KEY: KeyBinding = {
  keys: ['T'],
  label: 'Set the period of the audit log',
  whyNot: needsLog,
  run: ({ui}) =>
    ui.prompt({
      label: 'period of the log',
      example: PERIOD_EXAMPLE,
      onSubmit: text => text && ui.wait('Reading the log', logIn(ui).setWindow(windowIn(text))),
    }),
};

export const LOG_COMMAND: UiCommand = {
  name: 'log',
  example: "the audit log's file or folder",
  async run(ui, path) {
    await ui.wait('Reading the log', Promise.resolve(ui.session.attachLog?.(ui.host.pathOf(path))));
    if (ui.session.log)
      ui.tell(['The log is followed as it grows. T sets its period, and l shows what a subject did.']);
  },
};
