import { spawn } from 'node:child_process';
import { once } from 'node:events';

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_CHARS = 1000;

/** Runs the user's shell command with the task on its standard input, and gives what it prints. */
export async function askCommand(command: string, task: string): Promise<string> {
  const child = spawn(command, { shell: true, stdio: ['pipe', 'pipe', 'inherit'] });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output = (output + text).slice(0, MAX_OUTPUT_CHARS);
  });
  // A command may answer without reading the task.
  child.stdin.on('error', () => {}).end(task);
  try {
    const [code] = await once(child, 'close', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (code !== 0) throw new Error(`it ended with status ${code}`);
    return output.trim();
  } finally {
    child.kill('SIGKILL');
    child.stdout.destroy();
  }
}
