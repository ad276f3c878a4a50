// A plugin that lets a test run code inside DSH, as its web page would through the same services.

import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const name = "test-driver";
export const inject = ["sessionController", "agents", "jobs", "tools"];

const AsyncFunction = (async () => {}).constructor;

export function apply(ctx, { portFile, secret }) {
  const server = createServer(async (request, response) => {
    try {
      if (request.headers.authorization !== secret) throw new Error("not the test");
      const { code, given } = await json(request);
      const signal = new AbortController().signal;
      const value = await new AsyncFunction("ctx", "given", "signal", code)(ctx, given, signal);
      response.end(JSON.stringify({ value: value ?? null }));
    } catch (error) {
      response.end(JSON.stringify({ error: error.stack }));
    }
  });
  server.listen(0, "127.0.0.1", () => writeFileSync(portFile, String(server.address().port)));
  ctx.effect(() => () => server.close());
}
