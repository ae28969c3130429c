// Every command, under the job that it serves.
import type {CommandDefinition} from './cli/command.ts';
import {GETTING_THE_LOG} from './cli/getting-the-log.ts';
import accounts from './definitions/accounts.ts';
import accountsContain from './definitions/accounts-contain.ts';
import accountsPrune from './definitions/accounts-prune.ts';
import accountsRevoke from './definitions/accounts-revoke.ts';
import activity from './definitions/activity.ts';
import audit from './definitions/audit.ts';
import completion from './definitions/completion.ts';
import contain from './definitions/contain.ts';
import csr from './definitions/csr.ts';
import csrApprove from './definitions/csr-approve.ts';
import csrDeny from './definitions/csr-deny.ts';
import csrPrune from './definitions/csr-prune.ts';
import csrShow from './definitions/csr-show.ts';
import demo from './definitions/demo.ts';
import diff from './definitions/diff.ts';
import expiry from './definitions/expiry.ts';
import explain from './definitions/explain.ts';
import fix from './definitions/fix.ts';
import grant from './definitions/grant.ts';
import grants from './definitions/grants.ts';
import grantsPrune from './definitions/grants-prune.ts';
import grantsRevoke from './definitions/grants-revoke.ts';
import graph from './definitions/graph.ts';
import history from './definitions/history.ts';
import join from './definitions/join.ts';
import kubelets from './definitions/kubelets.ts';
import offboard from './definitions/offboard.ts';
import paths from './definitions/paths.ts';
import people from './definitions/people.ts';
import rbac from './definitions/rbac.ts';
import review from './definitions/review.ts';
import rights from './definitions/rights.ts';
import snapshot from './definitions/snapshot.ts';
import tighten from './definitions/tighten.ts';
import tokens from './definitions/tokens.ts';
import tokensCreate from './definitions/tokens-create.ts';
import tokensPrune from './definitions/tokens-prune.ts';
import tokensRevoke from './definitions/tokens-revoke.ts';
import trace from './definitions/trace.ts';
import undo from './definitions/undo.ts';
import unused from './definitions/unused.ts';
import watch from './definitions/watch.ts';
import webhooks from './definitions/webhooks.ts';
import webhooksFailOpen from './definitions/webhooks-fail-open.ts';
import webhooksMatch from './definitions/webhooks-match.ts';
import webhooksRestore from './definitions/webhooks-restore.ts';
import webhooksTry from './definitions/webhooks-try.ts';
import whatIf from './definitions/what-if.ts';
import whoCan from './definitions/who-can.ts';
import whoDid from './definitions/who-did.ts';
import whoami from './definitions/whoami.ts';

/** `topic` is its name after `gatehouse help`, and `notes` ends that page. */
type CommandGroup = {topic: string; title: string; notes?: string; commands: CommandDefinition[]};

export const JOBS: CommandGroup[] = [
  {topic: 'checks', title: 'Check it all', commands: [audit, fix, review]},
  {topic: 'access', title: 'Who can', commands: [whoCan, rights, graph, paths]},
  {topic: 'logs', title: 'Who did', notes: GETTING_THE_LOG, commands: [whoDid, activity, unused, tighten, trace]},
  {
    topic: 'credentials',
    title: 'Credentials',
    commands: [
      contain,
      expiry,
      tokens,
      tokensCreate,
      tokensRevoke,
      tokensPrune,
      csr,
      csrShow,
      csrApprove,
      csrDeny,
      csrPrune,
      accounts,
      accountsRevoke,
      accountsContain,
      accountsPrune,
    ],
  },
  {topic: 'teams', title: 'People', commands: [people, offboard, grant, grants, grantsRevoke, grantsPrune]},
  {
    topic: 'errors',
    title: 'What is broken',
    commands: [explain, webhooks, webhooksMatch, webhooksTry, webhooksFailOpen, webhooksRestore, join, kubelets],
  },
  {topic: 'changes', title: 'What changes', commands: [whatIf, snapshot, diff, history, undo, watch]},
  {topic: 'setup', title: 'Get started', commands: [demo, whoami, rbac, completion]},
];
