const CONNECTS_NOWHERE = /^(-h|--help|help|--version|__complete|completion|--from(=.*)?)$/;
const FIRST_THAT_DOES_IT_ITSELF = 24;

/**
 * Node parses all its bundled root certificates for the first TLS context, even one that does not use them: a fifth of a
 * short command. They are shared by all threads, so another can do that while this one loads the program.
 */
export function warmTls(argv: string[]): void {
  if (Number.parseInt(process.versions.node, 10) >= FIRST_THAT_DOES_IT_ITSELF) return;
  if (argv.some(word => CONNECTS_NOWHERE.test(word))) return;
  const {Worker} = process.getBuiltinModule('node:worker_threads');
  new Worker("require('node:tls').createSecureContext()", {eval: true, execArgv: [], env: {}})
    .on('error', () => {})
    .unref();
}
