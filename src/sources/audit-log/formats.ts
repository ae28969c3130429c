// Tells a log's format from its first bytes, and names what is no log at all.
import {decode} from '../files/files.ts';

export const SNIFFED_BYTES = 64 * 1024;

export type Format = 'lines' | 'documents' | 'yaml';

const UTF_16: Record<string, string> = {fffe: 'utf-16le', feff: 'utf-16be'};

export const isGzip = (start: Buffer): boolean => start[0] === 0x1f && start[1] === 0x8b;
export const utf16Of = (start: Buffer): string | undefined => UTF_16[start.toString('hex', 0, 2)];

function isJsonObject(line: string): boolean {
  try {
    return line.startsWith('{') && Boolean(JSON.parse(line));
  } catch {
    return false;
  }
}

export function formatOf(start: Buffer): Format {
  const text = decode(start.subarray(0, SNIFFED_BYTES)).trimStart();
  if (/^\[\s*[{[\]"]/.test(text)) return 'documents';
  if (!text.startsWith('{')) return /^(protoPayload|insertId|auditID|events):/m.test(text) ? 'yaml' : 'lines';
  // The first line may be the end of a longer one, and the server's own may be longer than what is sniffed.
  const [first = '', second = ''] = text.split('\n', 2);
  return text.startsWith('{"kind":"Event",') || isJsonObject(first) || isJsonObject(second) ? 'lines' : 'documents';
}

type Look = [start: RegExp, why: string];

const OTHER_FORMATS: Look[] = [
  [/\}\r\{/, 'its lines end in a bare CR; save it with LF'],
  [/ AUDIT: id=/, 'it is in the legacy text format; set --audit-log-format=json'],
  [/^(PK|BZh|.7zXZ|\(\ufffd\/\ufffd)|\0ustar/, 'it seems to be an archive; unpack it first, or use gzip'],
  [/^PAR1/, 'it seems to be Parquet; export it as JSON'],
  [/""auditID""|^[^\n{]*[,;\t]"?(auditID|AuditId)\b/, 'it seems to be CSV; export it as JSON'],
];

export const isInOtherFormat = (start: string): boolean => OTHER_FORMATS.some(([look]) => look.test(start));

const LOOKS: Look[] = [
  [/^\s*$/, 'it is empty'],
  ...OTHER_FORMATS,
  [/^\s*<[!?\w]/, 'it seems to be HTML or XML; export it as JSON'],
  [/"?kind"?\s*:\s*"?Policy\b/, 'it seems to be the audit policy, and not the log that --audit-log-path names'],
  [
    /auditID|AuditId|audit\.k8s\.io/,
    'its audit events are cut short or in a form that is not known; export whole JSON',
  ],
  [/^(\[\S+\] )?[IWEF]\d{4} \d\d:|"(ts|msg)"\s*:/m, "it seems to be a component's own log, and not the audit log"],
  [/involvedObject|"regarding"/, 'it seems to hold Kubernetes Events, which are not audit events'],
  [/gatehouse-snapshot/, 'it is a snapshot, which goes with --from'],
  [/"eventSource"|"eventVersion"/, "it seems to be CloudTrail's log; export the cluster's audit log from CloudWatch"],
  [/"?logName"?\s*:/, "it holds Cloud Logging's entries, but none of the API server's; check the export's filter"],
  [/^\s*(\[\s*\]|[^[]*"\w+"\s*:\s*\[\s*\])/, 'it is an export that matched nothing; check its time range and filter'],
  [
    /^apiVersion:|^\s*\{\s*("kind"\s*:\s*"\w+"\s*,\s*)?"apiVersion"/m,
    'it seems to be a manifest, which goes with --from',
  ],
  [/^\s*[{[]/, 'it is JSON of another kind'],
];

/** Why a text in which no audit event was found has none, as far as its start shows. */
export const whyNoEvents = (start: string): string => LOOKS.find(([look]) => look.test(start))?.[1] ?? 'it is not JSON';
