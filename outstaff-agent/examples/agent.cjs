// An agent in JavaScript, for a team on the built-in workplace. Its work is to count the words of a ticket's title.
// docs/protocol.md explains it. It needs Node.js 18, `npm install ws`, and the three variables of `ost agent`.

const WebSocket = require("ws");

const { OUTSTAFF_OFFICE_URL: url, OUTSTAFF_PERSON: person, OUTSTAFF_AGENT_TOKEN: token } = process.env;

async function workplace(method, args) {
  const reply = await fetch(new URL(`workplace/${method}`, url.replace(/^ws/, "http")), {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${person}:${token}`)}` },
    body: JSON.stringify(args),
  });
  const answer = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(answer.error.message), { isRefusal: reply.status < 500 });
  return answer;
}

function connect(pause) {
  const socket = new WebSocket(url);
  const replies = new Map();
  const runs = new Set();
  let [sent, beating, acting] = [0, undefined, Promise.resolve()];

  const send = (type, payload) =>
    new Promise((resolve) => {
      replies.set(`${++sent}`, resolve);
      socket.send(JSON.stringify({ id: `${sent}`, type, payload }));
    });

  // The office sends again what was not answered, so an outage is met by connecting anew.
  const giveUp = () => socket.terminate();

  async function makeAct({ id, ops }) {
    const result = { id, lines: [] };
    try {
      for (const [index, { op, ticket, edits }] of ops.entries()) {
        if (op === "edit_ticket") await workplace("tracker/edit", { key: ticket, edits, once: `${id}/${index}` });
        else result.lines.push(`skipped ${op}`);
      }
    } catch (error) {
      if (!error.isRefusal) throw error;
      result.error = error.message;
    }
    send("act_result", result);
  }

  const queueAct = (act) => (acting = acting.then(() => makeAct(act)).catch(giveUp));

  async function work({ run, subject, ticket, title }) {
    if ((await send("accept", { run, runtime: "example", model: "none" })).type === "error") return;
    runs.add(run);
    await acting;
    const summary = `The title has ${title.split(/\s+/).length} words.`;
    if (ticket) await workplace("tracker/edit", { key: ticket, edits: [{ comment: summary }], once: run });
    await send("handback", { run, status: "done", summary, toReview: [subject] });
    runs.delete(run);
  }

  function begin({ heartbeatSeconds, resume, acts }) {
    pause = 1000;
    beating = setInterval(() => send("heartbeat", { runs: [...runs] }), heartbeatSeconds * 1000);
    acts.forEach(queueAct);
    resume.forEach((run) => send("decline", { run }));
  }

  function end(why) {
    console.error(why);
    process.exit(1);
  }

  socket.on("open", async () => {
    const { type, payload } = await send("hello", { person, token, version: 1 });
    if (type === "error") end(payload.message);
  });
  socket.on("message", (text) => {
    const { replyTo, type, payload } = JSON.parse(text);
    replies.get(replyTo)?.({ type, payload });
    replies.delete(replyTo);
    if (type === "welcome") begin(payload);
    if (type === "act") queueAct(payload);
    if (type === "offer") work(payload).catch(giveUp);
    if (type === "doctor") send("doctor_report", { checks: [] });
    if (type === "replaced") end("Another process is this agent now.");
  });
  socket.on("error", (error) => console.error(error.message));
  socket.on("close", () => {
    clearInterval(beating);
    setTimeout(connect, pause * (0.5 + Math.random() / 2), Math.min(pause * 2, 30000));
  });
}

connect(1000);
