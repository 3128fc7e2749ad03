import { Argument, Command } from 'commander';
import { SystemClient, type SystemFlags, segment, withSystemOptions } from '../system/client.ts';

export function pausingCommand(verb: 'pause' | 'resume', description: string): Command {
  return withSystemOptions(new Command(verb).description(description))
    .addArgument(new Argument('<kind>').choices(['node', 'provider', 'client', 'batch']))
    .argument('<name>', 'from turnout status, or an id from turnout batch list')
    .action(async (kind: string, name: string, flags: SystemFlags) => {
      const client = new SystemClient(flags);
      if (kind === 'batch') await client.call('POST', `/batches/${segment(name)}/${verb}`);
      else await client.call(verb === 'pause' ? 'PUT' : 'DELETE', `/pauses/${kind}/${segment(name)}`);
      console.log(
        `The ${kind} ${name} is ${verb}d.${verb === 'pause' ? ' Calls that are under way will finish.' : ''}`,
      );
    });
}
