// The command's words and options.
import { Argument, Command, InvalidArgumentError } from 'commander';
import { DOCS, manifestIn, ROOT } from '../paths.js';
import { main } from '../problem.js';
import { LOCAL_CALLERS, TOKEN_DAYS } from '../serve/tokens.js';
import { printToken } from './token.js';

const { name, version, description } = manifestIn(ROOT);

const SETTINGS_HELP = `
Settings come from the environment, as in: PORT=9000 ${name}
  PORT                  where it listens, on loopback (8787)
  OYSTER_ALLOW_PRIVATE  private addresses that pages may reach, such as localhost:3000
  OYSTER_STATE_DIR      where it keeps its state
  CHROME_PATH           the browser
The rest are in ${DOCS}/settings.md`;

const program = new Command(name)
  .description(description)
  .version(version)
  .addHelpText('after', SETTINGS_HELP)
  .showHelpAfterError(`See ${name} --help. Settings come from the environment, as in PORT=9000.`);

// Each action loads its own code, as miniflare alone takes half a second.
program
  .command('serve', { isDefault: true })
  .description('serve HTTP, MCP and the console until stopped (the default)')
  .allowExcessArguments()
  .action(async (_, { args: [word] }) => {
    if (word) program.error(`error: unknown command '${word}'. Give one of: serve, mcp, token, doctor.`);
    await (await import('../serve/serve.js')).serveAloud();
  });

withAgentOptions(program.command('mcp'))
  .description('serve MCP over stdio, for an MCP client to run')
  .option('--session-id <id>', 'a session whose leases are not closed when this client ends (default: a new one)', id)
  .argument('[folder...]', 'the only folders that uploads may read and downloads may write')
  .action(async (folders, claims) => (await import('./mcp/index.js')).serveStdio(folders, claims));

withAgentOptions(program.command('token'))
  .description('print a token')
  .addArgument(new Argument('[role]').choices(Object.keys(LOCAL_CALLERS)).default('agent'))
  .option('--session-id <id>', `the agent's session (default: "${LOCAL_CALLERS.agent.sessionId}")`, id)
  .option('--member-id <id>', `the member (default: "${LOCAL_CALLERS.member.memberId}")`, id)
  .option('--days <number>', 'how long it lasts', positive, TOKEN_DAYS)
  .action(printToken);

program
  .command('doctor')
  .description('check this machine and the settings, and try a browser')
  .action(async () => (await import('./doctor.js')).doctor());

// The launcher cannot pass on a SIGKILL.
process.on('disconnect', () => process.kill(process.pid, 'SIGTERM')).channel?.unref();

await main(() => program.parseAsync());

/**
 * Each option is the claim of the same name.
 * @param {Command} command
 */
function withAgentOptions(command) {
  return command
    .option('--team-id <id>', `the team (default: "${LOCAL_CALLERS.agent.teamId}")`, id)
    .option('--agent-id <id>', `the agent (default: "${LOCAL_CALLERS.agent.agentId}")`, id)
    .option('--secrets <names>', 'the secrets that the agent may enter, with commas between (default: none)', list)
    .option('--profiles <names>', 'the profiles that it may open (default: none)', list)
    .option('--tools <kinds>', 'the operations that it may call (default: all)', list)
    .option('--allow-hosts <hosts>', "the hosts that it may reach (default: the team's)", list);
}

/** @param {string} text */
function id(text) {
  if (!text.trim()) throw new InvalidArgumentError('It cannot be empty.');
  return text.trim();
}

/** @param {string} text */
function positive(text) {
  const number = Number(text);
  if (!Number.isFinite(number) || number <= 0) throw new InvalidArgumentError('Give a number above 0.');
  return number;
}

/**
 * @param {string} text
 * @param {string[]} earlier From an earlier use of the same option.
 */
function list(text, earlier = []) {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}
