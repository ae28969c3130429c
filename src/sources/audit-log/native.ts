// A shorter way to parse the API server's own lines at level Metadata, which are nearly all of a large log. The pattern
// steps over what is not needed, and matches only where JSON.parse would give the same; any other line is parsed whole.
import type {AuditEvent} from './event.ts';

const PLAIN = String.raw`[^"\\\0-\x1f]*`;
const TEXT = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN})*"`;

const LINE = new RegExp(
  [
    `^{"kind":"Event","apiVersion":"${PLAIN}","level":"Metadata","auditID":"(${PLAIN})","stage":"(${PLAIN})"`,
    `,"requestURI":"(${TEXT.slice(1, -1)})","verb":"(${PLAIN})"`,
    `,("user":{"username":"(${PLAIN})"[^}]*}}?,"sourceIPs":\\[[^\\]]*\\])(?:,"userAgent":${TEXT})?`,
    '(?:,"objectRef":({[^}]*}))?,"responseStatus":{"metadata":{},"code":([1-9]\\d\\d)}',
    `,"requestReceivedTimestamp":"(${PLAIN})","stageTimestamp":"${PLAIN}"`,
    `,"annotations":{"authorization.k8s.io/decision":"(${PLAIN})","authorization.k8s.io/reason":${TEXT}}}\\r?$`,
  ]
    .join('')
    .replaceAll('.', '\\.'),
);

/** A piece of a line keeps the whole line alive. */
const LONGEST_LINE = 2500;
const MOST_USERS = 2000;

type Caller = Pick<AuditEvent, 'user' | 'sourceIPs'>;
const lastCallers = new Map<string, {text: string; caller: Caller}>();

/** A user's groups, credential and address seldom change from one request to the next. */
function callerIn(text: string, username: string): Caller {
  const last = lastCallers.get(username);
  if (last?.text === text) return last.caller;
  const caller: Caller = JSON.parse(`{${text}}`);
  // With any other member, the pattern has run past the user's end.
  if (Object.keys(caller).length !== 2) throw new SyntaxError();
  if (lastCallers.size >= MOST_USERS) lastCallers.clear();
  lastCallers.set(username, {text, caller});
  return caller;
}

export function nativeEvent(line: string): AuditEvent | undefined {
  const parts = line.length <= LONGEST_LINE ? LINE.exec(line) : null;
  if (!parts) return undefined;
  const uri = parts[3] as string;
  try {
    const {user, sourceIPs} = callerIn(parts[5] as string, parts[6] as string);
    return {
      auditID: parts[1],
      stage: parts[2],
      requestURI: uri.includes('\\') ? JSON.parse(`"${uri}"`) : uri,
      verb: parts[4],
      user,
      sourceIPs,
      objectRef: parts[7] && JSON.parse(parts[7]),
      responseStatus: {code: Number(parts[8])},
      requestReceivedTimestamp: parts[9],
      annotations: {'authorization.k8s.io/decision': parts[10]},
    };
  } catch {
    return undefined;
  }
}
