// Headless Chromium, which lasts until the file's tests end.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";

const { CHROMIUM, REMIT_SCREENSHOTS } = process.env;
assert(CHROMIUM, "$CHROMIUM is not set; run these tests with scripts/test-browser");
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-quic"] });
after(() => browser.close());

export const DESKTOP = { viewport: { width: 1200, height: 760 } };
export const PHONE = { viewport: { width: 375, height: 760 }, isMobile: true, hasTouch: true };

/** A page in a browser of its own. A script error or a blocked resource fails the run. */
export async function open(url: string, options: BrowserContextOptions = DESKTOP) {
  const context = await browser.newContext(options);
  after(() => context.close());
  const page = await context.newPage();
  page.on("pageerror", assert.ifError);
  page.on("console", (message) => assert.doesNotMatch(message.text(), /Security Policy|Trusted/));
  await page.goto(url);
  return page;
}

export const press = (scope: Pick<Page, "getByRole">, name: string) =>
  scope.getByRole("button", { name, exact: true }).click();

export const visit = (page: Page, name: string) => page.getByRole("link", { name }).click();

export async function picture(page: Page, name: string) {
  if (REMIT_SCREENSHOTS) await page.screenshot({ path: join(REMIT_SCREENSHOTS, `${name}.png`) });
}
