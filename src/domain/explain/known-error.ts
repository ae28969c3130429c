import {type Advice, asAdvice} from '../../core/command.ts';
import type {Query} from '../../core/query.ts';
import type {StepId} from '../join/context.ts';
import type {Facts, Stage} from './facts.ts';

/** The named groups of a pattern, as they were found in a paste. */
export type Parts = Record<string, string>;

/** What the cluster adds to an error's own words. */
export type Checked = {
  found: string[];
  /** A more exact reason, in place of the general one. */
  reason?: string;
  /** What must be done before the fix. */
  first?: Advice[];
  /** A more exact fix, in place of the general one. */
  fix?: Advice[];
};

/** In each text and each argument, `{part}` stands for that group of the pattern, or for PART if it did not match. */
export type Diagnosis = {reason: string[]; fix: ErrorFix};
export type ErrorFix = (string | Advice)[];

/** A more exact diagnosis, for an error whose record has these words. They are written like a row's pattern. */
export type Cause = Diagnosis & {
  /** Words that hardly anything but Kubernetes and its clients use. They show the stage as well. */
  sure?: RegExp;
  /** Words that show this cause once the stage is known. */
  shows?: RegExp;
};

/** One kind of error. */
export type KnownError = Diagnosis & {
  id: string;
  kind: 'login' | 'kubelet' | 'admission' | 'forbidden' | 'webhook' | 'join';
  /** Where it is not given, it follows from the kind, or from the signs in the error's record. */
  stage?: Stage;
  /** Spaces and letter case do not count, and `.` stays within one record of a log. Bound every repetition. */
  pattern: RegExp;
  /** It only repeats what a more exact error in the same paste says. */
  vague?: true;
  /** It counts only in a record that names the API server. */
  onlyOfTheApi?: true;
  /** It does not count in a record that names some other server. */
  anyServerCanCause?: true;
  /** The first that the record shows takes the place of the row's own diagnosis. */
  causes?: Cause[];
  /** If the record shows no cause, the rest of the paste may. */
  causeMayStandApart?: true;
  /** It quotes a call that failed, and its own reason does not say how. */
  wrapsACall?: true;
  /** For a reason and a fix that depend on the facts. */
  diagnose?(facts: Facts, cause?: Cause): Diagnosis;
  check?(parts: Parts): Query<Checked>;
  /** The steps of a kubeadm join that can cause it. The fix of a broken one takes the place of `fix`. */
  suspects?: StepId[];
  /** The cause that is left when all of those steps are sound. */
  otherwise?: string;
};

/** For errors whose reason and fix are worked out from the cluster. */
export const NO_DIAGNOSIS: Diagnosis = {reason: [], fix: []};

const filledIn = (template: string, parts: Parts): string =>
  template.replace(/\{([a-z]+)\}/g, (_, name: string) => parts[name] ?? name.toUpperCase());

export const reasonOf = ({reason}: Diagnosis, parts: Parts): string => filledIn(reason.join(' '), parts);

/** Each argument is filled in on its own, so text from the paste stays inside that argument. */
export const fixOf = ({fix}: Diagnosis, parts: Parts): Advice[] =>
  fix
    .map(asAdvice)
    .map(({text, commands = []}) => ({
      text: filledIn(text, parts),
      commands: commands.map(command => command.map(argument => filledIn(argument, parts))),
    }));

export const ofKind = (kind: KnownError['kind'], rows: Omit<KnownError, 'kind'>[]): KnownError[] =>
  rows.map(row => ({...row, kind}));

/** Errors on the way to a login. They share one kind, and differ in their stage. */
export const atStage = (stage: Stage, rows: Omit<KnownError, 'kind'>[]): KnownError[] =>
  rows.map(row => ({...row, kind: 'login', stage}));
