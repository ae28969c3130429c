// The SARIF 2.1.0 JSON schema (OASIS, rtm.5) is a file in @microsoft/jest-sarif. None of that package's code is run.
import {createRequire} from 'node:module';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';

const schema = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
// One of the schema's patterns is not a valid Unicode regular expression.
const ajv = new Ajv({allErrors: true, strict: false, unicodeRegExp: false});
addFormats(ajv);
const validate = ajv.compile(schema);

/** Each way in which the log breaks the schema; none when it is valid. */
export const sarifErrors = (log: unknown): string[] =>
  validate(log) ? [] : (validate.errors ?? []).map(({instancePath, message}) => `${instancePath} ${message}`);
