import { type Browser, chromium, type Page } from 'playwright-core';
import { readSettings } from '../../libs/config/settings.ts';
import { ensureProgram, type Program } from '../../libs/setup/program.ts';
import { ADMIN_KEY } from './config-folder.ts';

const CHROMIUM: Program = {
  title: 'Chromium',
  commands: ['chromium', 'chromium-browser', 'google-chrome'],
  packages: { 'apt-get': 'chromium', dnf: 'chromium', apk: 'chromium' },
  advice: 'Put chromium or google-chrome on PATH, and run the tests again.',
};

/** Headless Chromium that makes no call of its own. */
export async function launchBrowser(): Promise<Browser> {
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
  const executablePath = await ensureProgram(CHROMIUM, readSettings({}, process.env).programsDir, console.log);
  return chromium.launch({ executablePath, args });
}

export async function signIn(page: Page, key = ADMIN_KEY): Promise<void> {
  await page.getByLabel('Admin key').fill(key);
  await page.keyboard.press('Enter');
}
