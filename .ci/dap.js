// See .ci/dap, which runs this from the root of the checkout.
"use strict";

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const readline = require("node:readline");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const arena = fs.realpathSync("examples/arena");
const page = fs.readFileSync("docs/inside.md", "utf8").split("## Stop at a breakpoint")[1];
const fenced = (language) => page.match(new RegExp("```" + language + "\n(.*)\n```"))[1];

/** Fails unless the page has these words, each as code. */
function pageSays(...words) {
  const text = words.map((word) => "`" + word + "`").join(", ");
  assert.ok(page.includes(text), `docs/inside.md does not say ${text}`);
}

function lineOf(file, text) {
  const line = fs.readFileSync(file, "utf8").split("\n").findIndex((each) => each.includes(text)) + 1;
  assert.ok(line > 0, `${file} lacks ${text}`);
  return line;
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Runs luaweave, attaches once it waits, and gives both to a function. */
async function debugging(args, use) {
  const program = spawn("luaweave", args, { cwd: arena, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(program, "close");
  let output = "";
  const port = new Promise((resolve, reject) => {
    for (const stream of [program.stdout, program.stderr]) {
      stream.on("data", (data) => {
        const waiting = (output += data).match(/waiting for a debugger at 127\.0\.0\.1:(\d+)\n/);
        if (waiting) resolve(Number(waiting[1]));
      });
    }
    ended.then(() => reject(new Error("luaweave ended without waiting for a debugger")));
  });
  const watchdog = setTimeout(() => program.kill(), 300_000);
  try {
    const client = new DebugClient("", "", "luaweave");
    client.defaultTimeout = 60_000;
    await client.start(await port);
    await Promise.all([client.waitForEvent("initialized"), client.initializeRequest()]);
    await client.attachRequest({});
    await use(client, ended);
  } catch (error) {
    console.error(`luaweave ${args.join(" ")}\n${output}`);
    throw error;
  } finally {
    clearTimeout(watchdog);
    program.kill();
    await ended;
  }
}

async function join(port, greeting) {
  let socket;
  for (let tries = 0; !socket; tries++) {
    const attempt = net.connect(port, "127.0.0.1");
    try {
      await once(attempt, "connect");
      socket = attempt.unref().on("error", () => {}); // the server is ended under it
    } catch (error) {
      if (tries === 1000) throw error;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
  const lines = readline.createInterface({ input: socket }).on("error", () => {})[Symbol.asyncIterator]();
  const say = async (line) => (socket.write(line + "\n"), (await lines.next()).value);
  assert.match(await say(greeting), / enters the /);
  return say;
}

const variables = async (client, of) => (await client.variablesRequest({ variablesReference: of.variablesReference })).body.variables;
const named = (list, name) => list.find((each) => each.name === name);
const evaluate = async (client, expression) => (await client.evaluateRequest({ expression, context: "repl" })).body.result;

async function followThePage(engine) {
  const port = await freePort();
  const [, verb, ...args] = fenced("sh").replace(":4711", ":0").replace("localhost:4000", `127.0.0.1:${port}`).split(" ");
  await debugging([verb, ...engine, ...args], async (client) => {
    const file = path.join(arena, "game", "room.lua");
    const line = lineOf(file, fenced("lua"));
    pageSays("x > 3");
    const set = await client.setBreakpointsRequest({ source: { path: file }, breakpoints: [{ line, condition: "x > 3" }] });
    assert.deepEqual(set.body.breakpoints, [{ id: 1, verified: true, line }]);
    await client.configurationDoneRequest();

    pageSays("ada cellar", "route 2,2");
    const ada = await join(port, "ada cellar");
    assert.match(await ada("route 2,2"), /^2 steps/);
    const stopped = client.assertStoppedLocation("breakpoint", { path: file, line });
    const reply = ada("route 4,5");
    const frames = (await stopped).body.stackFrames;
    pageSays(...frames.map((frame) => frame.name));

    const { scopes } = (await client.scopesRequest({ frameId: frames[0].id })).body;
    const locals = await variables(client, named(scopes, "Locals"));
    pageSays(...locals.map((local) => local.name));
    const [field] = await variables(client, named(await variables(client, named(locals, "player")), "client"));
    pageSays(`${field.name}: ${field.value}`);
    pageSays(await evaluate(client, "land:at(x, y).effort"));
    await join(port, "cy tower");

    await evaluate(client, "x, y = 1, 2");
    const [inside] = await Promise.all([client.assertStoppedLocation("step", {}), client.stepInRequest({ threadId: 1 })]);
    assert.equal(inside.body.stackFrames[0].name, "terrain:route");
    assert.equal(await evaluate(client, "to_y"), "2");
    await client.stop();
    assert.match(await reply, /^1 steps/);
  });
}

async function debugATest(engine) {
  await debugging(["test", ...engine, "-luadebug=localhost:0", "-run", "TestLua", "."], async (client, ended) => {
    const file = path.join(arena, "game", "terrain_test.lua");
    const line = lineOf(file, "t:equal(effort, 3)");
    await client.setBreakpointsRequest({ source: { path: file }, breakpoints: [{ line }] });
    await client.setExceptionBreakpointsRequest({ filters: ["uncaught"] });
    await Promise.all([client.assertStoppedLocation("breakpoint", { path: file, line }), client.configurationDoneRequest()]);

    await evaluate(client, "effort = 4");
    const [failed] = await Promise.all([
      client.assertStoppedLocation("exception", { path: file, line }),
      client.continueRequest({ threadId: 1 }),
    ]);
    assert.equal(failed.body.stackFrames.length, 1);
    await client.stop();
    assert.equal((await ended)[0], 1);
  });
}

(async () => {
  for (const engine of [[], ["-native=lua54"], ["-native=luajit"]]) {
    await followThePage(engine);
    await debugATest(engine);
  }
})();
