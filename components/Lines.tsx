import {Box, Text} from 'ink';
import {createContext, type ReactNode, useContext} from 'react';
import {clip, type Line} from '../src/text/line.ts';
import {type Palette, paint} from '../src/text/paint.ts';

export type Size = {columns: number; rows: number};

export const Surface = createContext<{columns: number; palette: Palette}>({columns: 80, palette: 'plain'});

/**
 * The only component that draws text, since Ink would pass escape sequences through. It takes exactly `height`
 * rows, as one pre-fitted Text, which gives Ink nothing to lay out.
 */
export function Lines({lines, height = lines.length}: {lines: readonly Line[]; height?: number}): ReactNode {
  const {columns, palette} = useContext(Surface);
  if (height <= 0) return null;
  const text = lines.slice(0, height).map(line => paint(clip(line, columns), palette));
  return (
    <Box height={height} flexShrink={0}>
      <Text>{text.join('\n')}</Text>
    </Box>
  );
}
