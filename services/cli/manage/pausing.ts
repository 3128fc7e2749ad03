import { Argument, Command } from 'commander';
import { SystemClient, type SystemFlags, withSystemOptions } from '../system/client.ts';

export function pausingCommand(verb: 'pause' | 'resume', description: string): Command {
  return withSystemOptions(new Command(verb).description(description))
    .addArgument(new Argument('<kind>').choices(['node', 'provider', 'client']))
    .argument('<name>')
    .action(async (kind: string, name: string, flags: SystemFlags) => {
      const client = new SystemClient(flags);
      await client.call(verb === 'pause' ? 'PUT' : 'DELETE', `/pauses/${kind}/${encodeURIComponent(name)}`);
      console.log(
        `The ${kind} ${name} is ${verb}d.${verb === 'pause' ? ' Calls that are under way will finish.' : ''}`,
      );
    });
}
