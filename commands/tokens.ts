import {tokensListing} from '../src/tokens/listing.ts';
import type {Handler} from './invocation.ts';
import {show} from './output.ts';

const tokens: Handler = invocation => show(invocation, tokensListing());
export default tokens;
