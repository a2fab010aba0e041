// Written by `snaffle init`. It passes OpenCode's events to Snaffle, and carries out the replies.
import { spawn } from "node:child_process";

const SNAFFLE = "snaffle";

const run = (name, payload) =>
  new Promise((resolve, reject) => {
    const timeout = name === "session.idle" ? 600_000 : 10_000;
    const hook = spawn(SNAFFLE, ["hook", "opencode", name], { stdio: ["pipe", "pipe", "ignore"], timeout });
    const chunks = [];
    hook.stdout.on("data", (chunk) => chunks.push(chunk));
    hook.on("error", reject);
    hook.on("close", (status, signal) =>
      status === 0 ? resolve(Buffer.concat(chunks).toString()) : reject(new Error(`it ended with ${signal ?? status}`)),
    );
    // The hook may refuse a payload before it has read all of it.
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(payload));
  });

export const Snaffle = async ({ client, directory }) => {
  const sessions = new Map();
  let servers = [];
  // Events are not awaited by OpenCode, so this keeps them in order with the calls that follow.
  let reported = Promise.resolve();

  const session = (id) => sessions.get(id) ?? sessions.set(id, { above: [] }).get(id);

  const ask = async (name, input, output) => {
    const id = input.sessionID ?? input.properties.sessionID;
    const payload = { input, output, cwd: directory, servers, ...session(id) };
    const reply = await run(name, payload)
      .then((text) => JSON.parse(text || "{}"))
      .catch((error) => ({ fault: `Snaffle could not be run: ${error.message}. Run \`snaffle doctor\`.` }));
    const message = reply.fault ?? reply.notice;
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    return reply;
  };

  const report = async (event) => {
    const reply = await ask(event.type, event);
    if (reply.reason) {
      const body = { parts: [{ type: "text", text: reply.reason }] };
      await client.session.promptAsync({ path: { id: event.properties.sessionID }, body });
    }
  };

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
    },

    "chat.message": async (input, output) => {
      // A session's start is reported with its first message, which is where guidance can be put.
      const start = session(input.sessionID).started ? {} : await ask("session.created", input);
      session(input.sessionID).started = true;
      const reply = await ask("chat.message", input, output);
      if (reply.reason) throw new Error(reply.reason);
      const text = [start.context, reply.context].filter(Boolean).join("\n\n");
      const last = output.parts.at(-1);
      if (text && last) {
        const { sessionID, messageID } = last;
        output.parts.push({ id: `${last.id}0`, sessionID, messageID, type: "text", text, synthetic: true });
      }
    },

    "tool.execute.before": async (input, output) => {
      await reported;
      const reply = await ask("tool.execute.before", input, output);
      if (reply.fault ?? reply.reason) throw new Error(reply.fault ?? reply.reason);
    },

    "tool.execute.after": async (input, output) => {
      const reply = await ask("tool.execute.after", input, output);
      if (reply.fault) {
        const content = output.content && [{ type: "text", text: reply.fault }];
        Object.assign(output, { output: reply.fault, content, structuredContent: undefined });
      }
      Object.assign(output, reply.response);
      if (reply.context && output.content) output.content.push({ type: "text", text: reply.context });
      else if (reply.context) output.output += `\n\n${reply.context}`;
    },

    "experimental.text.complete": async (input, output) => {
      session(input.sessionID).text = output.text;
    },

    "experimental.session.compacting": async (input, output) => {
      const reply = await ask("experimental.session.compacting", input);
      if (reply.context) output.context.push(reply.context);
    },

    event: async ({ event }) => {
      const { info, part } = event.properties ?? {};
      if (event.type === "session.created" && info.parentID) {
        sessions.set(info.id, { above: [info.parentID, ...session(info.parentID).above], kind: info.agent });
      } else if (event.type === "session.idle" || (event.type === "message.part.updated" && part.state?.status === "error")) {
        reported = reported.then(() => report(event)).catch(() => {});
      }
    },

    dispose: () => reported,
  };
};
