// Reads the plans that were run: from history.jsonl and, for those of earlier releases, from the action log.

import {existsSync} from 'node:fs';
import {join} from 'node:path';
import * as z from 'zod/mini';
import {LOADED, type Slice, sliceOf} from '../../core/state.ts';
import {HISTORY_VERSION, type HistoryLine, type PlanRecord, type RecordedStep} from '../../kube/history.ts';
import {refText} from '../../kube/ref.ts';
import {SECOND} from '../../text/time.ts';
import {count, some} from '../../text/words.ts';
import {shortHash} from '../../util/hash.ts';
import {readText} from './files.ts';

export const HISTORY_FILE = 'history.jsonl';
export const ACTION_LOG = 'actions.log';

/** Earlier releases logged each write alone. Those of one user this close together are taken for one plan. */
const WITHIN_ONE_PLAN = 3 * SECOND;

const text = z.string();
const object = z.object({kind: text, name: text, namespace: z.optional(text)});
const actor = {time: text, cluster: text, server: text, identity: text};
const ACTION_LINE = z.object({...actor, action: text, object, outcome: text, plan: z.optional(text)});
const HISTORY_LINE = z.union([
  z.object({id: text, begun: z.object({...actor, title: text})}),
  z.object({id: text, step: z.object({action: text, object, says: text, outcome: text})}),
  z.object({id: text, ended: z.object({notDone: z.array(text), rotate: z.array(z.object({}))})}),
]);

function parsedOrUndefined(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function valuesIn(path: string): unknown[] {
  const lines = existsSync(path) ? readText(path, 'the history').split('\n') : [];
  return lines.filter(line => line.trim()).map(parsedOrUndefined);
}

function recordsOf(lines: readonly HistoryLine[]): PlanRecord[] {
  const records = new Map<string, PlanRecord>();
  for (const line of lines) {
    const record = records.get(line.id);
    if ('begun' in line) records.set(line.id, {name: line.id, ...line.begun, steps: [], certificates: []});
    else if (record && 'ended' in line) record.ended = line.ended;
    else if (record && 'step' in line) {
      record.steps.push(line.step);
      if (line.certificate) record.certificates.push(line.certificate);
    }
  }
  return [...records.values()];
}

function earlierRecords(lines: readonly z.infer<typeof ACTION_LINE>[]): PlanRecord[] {
  const records: PlanRecord[] = [];
  let lastTime = 0;
  for (const {time, cluster, server, identity, action, object, outcome} of lines) {
    const step = {action, object, outcome, says: `${action} ${refText(object)}`} as RecordedStep;
    const last = records.at(-1);
    const continues =
      last?.server === server && last.identity === identity && Date.parse(time) - lastTime < WITHIN_ONE_PLAN;
    lastTime = Date.parse(time);
    if (continues) last.steps.push(step);
    else {
      const name = shortHash(`${time} ${step.says}`, 8);
      records.push({
        name,
        time,
        cluster,
        server,
        identity,
        title: '',
        steps: [step],
        certificates: [],
        earlierRelease: true,
      });
    }
  }
  return records.map(record => ({
    ...record,
    title: some(
      record.steps.map(({says}) => says),
      2,
    ),
  }));
}

/** The plans that were run against this server. A line that cannot be read is a gap. */
export function readHistory(folder: string, server: string): Slice<PlanRecord> {
  const [historyPath, logPath] = [join(folder, HISTORY_FILE), join(folder, ACTION_LOG)];
  const [history, actions] = [valuesIn(historyPath), valuesIn(logPath)];
  if (history.some(value => ((value as Partial<HistoryLine> | undefined)?.version ?? 0) > HISTORY_VERSION))
    return sliceOf([], {is: 'failed', why: `${historyPath} was written by a newer gatehouse; upgrade gatehouse`});
  const historyLines = history.filter(value => HISTORY_LINE.safeParse(value).success) as HistoryLine[];
  const actionLines = actions.flatMap(value => ACTION_LINE.safeParse(value).data ?? []);
  const records = [...earlierRecords(actionLines.filter(line => !line.plan)), ...recordsOf(historyLines)];
  const damaged = history.length - historyLines.length + actions.length - actionLines.length;
  const why = `${count(damaged, 'line')} in ${folder} could not be read`;
  return sliceOf(
    records.filter(record => record.server === server),
    damaged > 0 ? {is: 'partial', namespaces: [], why} : LOADED,
  );
}
