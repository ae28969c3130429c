// Where the user is. One pure reducer; the selection is a row's id, because rows move under a watch.

import type {Frame, Navigation, NavigationMove, Screen} from './screen.ts';
import {isList} from './screen.ts';

export const frameFor = (screen: Screen): Frame => ({
  screen,
  filter: '',
  position: 0,
  marks: new Set(),
  inDetail: false,
  scroll: 0,
});

export const topOf = ({stacks, pane}: Navigation): Frame => stacks[pane].at(-1) as Frame;

export function navigate(navigation: Navigation, move: NavigationMove): Navigation {
  const stack = navigation.stacks[navigation.pane];
  const top = topOf(navigation);
  const withStack = (frames: Frame[], pane = navigation.pane): Navigation => ({
    ...navigation,
    pane,
    stacks: {...navigation.stacks, [pane]: frames},
  });
  const withTop = (changed: Partial<Frame>): Navigation => withStack([...stack.slice(0, -1), {...top, ...changed}]);
  switch (move.to) {
    case 'pane': {
      const root = navigation.stacks[move.pane][0] as Frame;
      const fresh =
        move.screen || move.seeking
          ? {...frameFor(move.screen ?? root.screen), seeking: move.seeking}
          : {...root, inDetail: false};
      return withStack([fresh], move.pane);
    }
    case 'push':
      return withStack([...stack, frameFor(move.screen)]);
    case 'replace':
      return withStack([...stack.slice(0, -1), {...frameFor(move.screen), scope: top.scope}]);
    case 'scope': {
      const rescoped = ({scope: _, ...frame}: Frame): Frame =>
        isList(frame.screen) && frame.screen.within ? {...frame, screen: frame.screen.within(move.namespace)} : frame;
      const stacks = Object.entries(navigation.stacks).map(([pane, frames]) => [pane, frames.map(rescoped)]);
      return {...navigation, stacks: Object.fromEntries(stacks), namespace: move.namespace};
    }
    case 'change':
      return withTop(move.frame);
    case 'back':
      if (top.inDetail) return withTop({inDetail: false, scroll: 0});
      if (top.marks.size > 0) return withTop({marks: new Set()});
      if (top.filter) return withTop({filter: ''});
      return stack.length > 1 ? withStack(stack.slice(0, -1)) : navigation;
  }
}
