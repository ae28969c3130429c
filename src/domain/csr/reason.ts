export const VERDICTS = ['dangerous', 'review', 'safe'] as const;
export type CsrVerdict = (typeof VERDICTS)[number];

/** The worst reason gives the verdict, and a request with no reason needs review. `gist` is for a narrow row. */
export type Reason = {weight: CsrVerdict; text: string; takeover?: true; gist?: string};

const weighing =
  (weight: CsrVerdict) =>
  (text: string, gist?: string): Reason =>
    gist ? {weight, text, gist} : {weight, text};

export const dangerous = weighing('dangerous');
export const review = weighing('review');
export const safe = weighing('safe');
