import { type Browser, chromium, type Page } from 'playwright-core';
import { ADMIN_KEY } from './config-folder.ts';
import { program } from './programs.ts';

/** Headless Chromium that makes no call of its own. */
export async function launchBrowser(): Promise<Browser> {
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
  return chromium.launch({ executablePath: await program('chromium'), args });
}

export async function signIn(page: Page, key = ADMIN_KEY): Promise<void> {
  await page.getByLabel('Admin key').fill(key);
  await page.keyboard.press('Enter');
}
