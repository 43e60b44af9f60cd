// A baseline: Probot verifies and routes a webhook, and nothing is stored.
import { createServer } from "node:http";
import { Probot, createNodeMiddleware } from "probot";

const probot = new Probot({
  appId: process.env.APP_ID,
  privateKey: process.env.PRIVATE_KEY,
  secret: process.env.WEBHOOK_SECRET,
  baseUrl: process.env.GITHUB_API_URL,
  logLevel: "warn",
});
const app = (robot) => robot.on("push", async () => {});
const receive = await createNodeMiddleware(app, { probot, webhooksPath: "/webhook" });
const server = createServer(receive).listen(0, "127.0.0.1", () =>
  console.log(`Probot listens on http://127.0.0.1:${server.address().port}`),
);
