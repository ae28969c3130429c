// Commands inside prose, which must work when they are pasted.
import {shellCommand} from './safe.ts';

/** A fix must reach the cluster that it is about, and not whichever is current. A command always ends its line. */
export function aimedAt(flags: readonly string[], fix: string): string {
  if (flags.length === 0) return fix;
  const aim = shellCommand(flags);
  return fix.replace(/(^|^# |: )(kubectl|gatehouse) (.*)$/gm, (_, lead, program, rest: string) =>
    / -- |\||<</.test(rest) ? `${lead}${program} ${aim} ${rest}` : `${lead}${program} ${rest} ${aim}`,
  );
}

type Aim = {kubeconfig?: string; context?: string; as?: string; asGroups?: string[]};

/** The flags that point kubectl at the same cluster as the same user. */
export function kubectlFlagsFor({kubeconfig, context, as, asGroups = []}: Aim): string[] {
  const flag = (name: string, value?: string): string[] => (value ? [`--${name}=${value}`] : []);
  return [
    ...flag('kubeconfig', kubeconfig),
    ...flag('context', context),
    ...flag('as', as),
    ...asGroups.flatMap(group => flag('as-group', group)),
  ];
}
