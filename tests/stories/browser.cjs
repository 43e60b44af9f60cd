// Drives one Chromium page. Each line of input calls one of its methods, and gets one line back.
const readline = require("node:readline");
const { chromium } = require(process.argv[2]);

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

(async () => {
  const browser = await chromium.launch({ executablePath: process.argv[3], args: FLAGS });
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("dialog", (dialog) => complaints.push(dialog.message()) && dialog.dismiss());
  const own = {
    goto: async (url) => (await page.goto(url)).status(),
    follow: (selector) => Promise.all([page.waitForEvent("load"), page.click(selector)]).then(() => null),
    screenshot: (options) => page.screenshot(options).then(() => null),
    complaints: () => complaints.splice(0),
  };
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [method, ...values] = JSON.parse(line);
    try {
      const result = await (own[method] ?? page[method]).apply(page, values);
      console.log(JSON.stringify({ result: result ?? null }));
    } catch (error) {
      console.log(JSON.stringify({ error: String(error) }));
    }
  }
  await browser.close();
})();
