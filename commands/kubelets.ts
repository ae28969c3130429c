import {kubeletsListing} from '../src/kubelet/listing.ts';
import type {Handler} from './invocation.ts';
import {show} from './output.ts';

const kubelets: Handler = invocation => show(invocation, kubeletsListing(true));
export default kubelets;
