// The one place where untrusted text is made safe, on its way out. State keeps names exact, because RBAC does.
import {quote} from 'shlex';

const UNSAFE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const RULES = '─│├└┌┐┘┤┬┴┼╌╭╮╰╯';
const MARKS = '…→←›↑↓▌▶◀▼●○✓✗·━▁▂▃▄▅▆▇█¹²³⁴⁵⁶⁷⁸⁹';
/** ASCII and the UI's own characters, which are safe and take one cell each. */
const PLAIN = new RegExp(`^[ -~${RULES}${MARKS}]*$`);
const NAMED: Record<string, string> = {'\n': '\\n', '\r': '\\r', '\t': '\\t'};

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');

function visible(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  return NAMED[character] ?? (code < 0x100 ? `\\x${hex(code, 2)}` : `\\u{${hex(code, 4)}}`);
}

export const isPlain = (text: string): boolean => PLAIN.test(text);

/** Control, bidi and zero-width characters become visible escapes: removing them would make two subjects look alike. */
export const safe = (text: string): string => (isPlain(text) ? text : text.replace(UNSAFE, visible));

const jsonEscape = (character: string): string =>
  character === '\n'
    ? character
    : character
        .split('')
        .map(unit => `\\u${hex(unit.charCodeAt(0), 4)}`)
        .join('');

export const safeJson = (value: unknown, indent = 2): string =>
  JSON.stringify(value, null, indent).replace(UNSAFE, jsonEscape);

export const hasUnsafe = (text: string): boolean => safe(text) !== text;

/** Every string with such a character must be double-quoted, since only there does YAML read these escapes. */
export const escapeInYaml = (yaml: string): string =>
  yaml.replace(UNSAFE, character => (character === '\n' ? character : `\\U${hex(character.codePointAt(0) ?? 0, 8)}`));

/** One shell word. Unprintable bytes use $'…', which bash and zsh read back exactly. */
export function shellWord(word: string): string {
  // zsh expands a bare =name to that program's path.
  if (!hasUnsafe(word)) return quote(word).replace(/^=/, "'='");
  const bytes = [...Buffer.from(word)].map(byte =>
    /[\w./:-]/.test(String.fromCharCode(byte)) ? String.fromCharCode(byte) : `\\x${hex(byte, 2)}`,
  );
  return `$'${bytes.join('')}'`;
}

export const shellCommand = (words: readonly string[]): string => words.map(shellWord).join(' ');

export const dotString = (text: string): string => `"${safe(text).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')}"`;

export const mermaidString = (text: string): string =>
  `"${safe(text).replace(/[^\w ./@-]/gu, character => `#${character.codePointAt(0)};`)}"`;

/** Also breaks mentions and bare links, which trackers would make live. */
export const markdownText = (text: string): string =>
  safe(text).replace(/[\\`*_{}[\]<>()#!|~&@$]|:(?=\/\/)|(?<=www)\./g, '\\$&');
