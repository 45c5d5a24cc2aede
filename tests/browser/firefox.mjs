// The main path, in Firefox. It prints what it saw, for test_firefox.py to judge.

import { createRequire } from "node:module";

const [modules, executablePath, url, key, timeout] = process.argv.slice(2);
const puppeteer = createRequire(`${modules}/`)("puppeteer-core");

const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: Number(timeout) });
const [page] = await browser.pages();
const errors = [];
try {
  page.setDefaultTimeout(Number(timeout));
  page.on("pageerror", (error) => errors.push(error.message));
  const find = (path) => page.waitForSelector(`xpath/${path}`, { visible: true });
  const sees = (text) => find(`//main//*[text()[contains(., "${text}")]]`);
  const click = async (name) =>
    (await find(`//*[self::a or self::button][not(@aria-disabled)][.="${name}" or @aria-label="${name}"]`)).click();
  const type = async (path, text) => (await find(path)).type(text);
  const texts = (selector) => page.$$eval(selector, (all) => all.map((each) => each.textContent.trim()));

  await page.goto(`${url}/ui/`);
  await type("//input[@type='password']", `${key}\n`);
  await type("//textarea", "Refund it\n");
  await click("Approve");
  await sees("Approved by you");
  await find("//*[@class='markdown']//li");
  await type("//textarea", "A draft");
  await page.reload();
  await find("//*[@class='markdown']//li");
  const chat = await texts(".bubble, .markdown li");
  const draft = await page.$eval("textarea", ({ value }) => value);

  await click("View run");
  await sees("Step 1");
  const timeline = await texts(".moment code, .moment strong");

  const headings = [];
  for (const place of await texts(".places a > :nth-child(2)")) {
    await click(place);
    await page.waitForFunction(
      (name) => document.title.startsWith(name) && !document.querySelector(".loading"),
      {},
      place,
    );
    headings.push(...(await texts("main h1")));
  }
  console.log(JSON.stringify({ chat, draft, timeline, headings, errors }));
} catch (error) {
  console.error(errors, await page.evaluate(() => document.body.innerText));
  throw error;
} finally {
  await browser.close();
}
