import {useApp, useWindowSize} from 'ink';
import {type ReactNode, useEffect, useSyncExternalStore} from 'react';
import {useKeys} from '../keys/use-keys.ts';
import {layOutPage} from '../layout/page.ts';
import type {Controller} from '../state/controller.ts';
import {type Look, LookContext} from './look.ts';
import {Page} from './Page.tsx';

/** In milliseconds: long enough for keys that were already on their way to be read, and dropped. */
const KEYS_IN_FLIGHT = 5;

/** Ages and countdowns move with the clock. */
function useClock(onTick: () => void): void {
  useEffect(() => {
    const clock = setInterval(onTick, 1000);
    return () => clearInterval(clock);
  }, [onTick]);
}

/** A confirmation takes keys only once it has reached the terminal. */
function useConfirmationDrawn(ui: Controller): void {
  const {waitUntilRenderFlush} = useApp();
  const undrawn = ui.dialog?.is === 'confirm' && !ui.dialog.drawn ? ui.dialog : undefined;
  useEffect(() => {
    if (undrawn) waitUntilRenderFlush().then(() => setTimeout(() => ui.confirmationDrawn(undrawn), KEYS_IN_FLIGHT));
  }, [ui, undrawn, waitUntilRenderFlush]);
}

/** The only component that knows the controller. */
export function App({ui, look}: {ui: Controller; look: Look}): ReactNode {
  useSyncExternalStore(ui.subscribe, () => ui.revision);
  useKeys(ui);
  useClock(ui.changedUnlessTyping);
  useConfirmationDrawn(ui);
  const {page, viewport} = layOutPage(ui, useWindowSize());
  // A layout effect would make Ink draw a whole frame even when the page is the same.
  useEffect(() => ui.drawn(viewport));
  return (
    <LookContext value={look}>
      <Page {...page} />
    </LookContext>
  );
}
