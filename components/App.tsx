import {Box} from 'ink';
import {type ReactNode, useEffect, useMemo, useSyncExternalStore} from 'react';
import type {Palette} from '../src/text/paint.ts';
import {Body} from './Body.tsx';
import type {Controller} from './controller.ts';
import {footerLines} from './footer.ts';
import {Header} from './Header.tsx';
import {Lines, type Size, Surface} from './Lines.tsx';
import {useKeys} from './use-keys.ts';

/** Only lays out. */
export function App({ui, size: {columns, rows}, palette}: {ui: Controller; size: Size; palette: Palette}): ReactNode {
  useSyncExternalStore(ui.subscribe, () => ui.revision);
  useKeys(ui);
  // Ages and countdowns move with the clock.
  useEffect(() => {
    const clock = setInterval(ui.changed, 1000);
    return () => clearInterval(clock);
  }, [ui]);
  const surface = useMemo(() => ({columns, palette}), [columns, palette]);

  // Ink clears the whole screen for every frame that is as tall as the terminal.
  const height = Math.max(1, rows - 1);
  const headerHeight = height >= 8 ? 2 : height >= 3 ? 1 : 0;
  const footer = footerLines(ui, columns, rows).slice(-Math.max(1, Math.floor(height / 3)));
  return (
    <Surface value={surface}>
      <Box flexDirection="column" width={columns}>
        <Header session={ui.session} pane={ui.navigation.pane} columns={columns} height={headerHeight} />
        <Body ui={ui} columns={columns} height={height - headerHeight - footer.length} />
        <Lines lines={footer} />
      </Box>
    </Surface>
  );
}
