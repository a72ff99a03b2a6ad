import { existsSync } from 'node:fs';
import { run, which } from './process.ts';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const LOCATIONS = [
  '/opt/google/chrome/chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
];

function find(): string | undefined {
  return PROGRAMS.map(which).find(Boolean) ?? LOCATIONS.find(existsSync);
}

/** The path of Chromium or Chrome. Root on Debian, as in a fresh container, gets it installed. */
export function chromium(): string {
  const chosen = process.env.CHROMIUM;
  if (chosen) {
    const path = which(chosen);
    if (!path) throw new Error(`CHROMIUM is set to ${chosen}, which does not exist`);
    return path;
  }
  if (!find() && process.getuid?.() === 0 && existsSync('/etc/debian_version')) {
    const env = { DEBIAN_FRONTEND: 'noninteractive' };
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-qq', '--no-install-recommends', 'chromium'], { env });
  }
  const path = find();
  if (!path) throw new Error('No Chromium or Chrome was found. Install one, or set CHROMIUM to its path.');
  return path;
}
