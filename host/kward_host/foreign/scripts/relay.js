import { spawn } from "node:child_process";

// Passes an event to kward-host, and returns its answer. If none comes, `otherwise` makes one of the reason.
async function relay(name, event, cwd, otherwise = (message) => ({ decision: "allow", message })) {
  try {
    const answer = JSON.parse(await run(settings.hooks[name][0], JSON.stringify(event), cwd));
    if (["allow", "deny", "ask"].includes(answer.decision)) return answer;
    throw new Error("its answer has no decision");
  } catch (error) {
    return otherwise(`kward-host could not check this: ${error.message}. See \`kward-host hooks doctor\`.`);
  }
}

const deny = (reason) => ({ decision: "deny", reason: `The call is denied. ${reason}` });
const withhold = (reason) => ({ decision: "allow", result: `The result is withheld. ${reason}` });

function run({ command, timeout }, input, cwd) {
  return new Promise((resolve, reject) => {
    const child = spawn("/bin/sh", ["-c", command], { cwd, detached: true });
    const said = { stdout: "", stderr: "" };
    const deadline = setTimeout(() => {
      reject(new Error(`it gave no answer in ${timeout}s`));
      try { process.kill(-child.pid, "SIGKILL"); } catch {}
    }, timeout * 1000);
    for (const name in said) child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
    child.on("error", reject).on("close", (status) => {
      clearTimeout(deadline);
      if (status === 0 && said.stdout) resolve(said.stdout);
      else reject(new Error(said.stderr.trim() || "it gave no answer"));
    });
    child.stdin.on("error", () => {}).end(input);
  });
}

// The agent goes on with the very object that it gave us.
function refill(object, fields) {
  for (const key of Object.keys(object)) delete object[key];
  Object.assign(object, fields);
}

const asBlocks = (result) => (typeof result === "string" ? [{ type: "text", text: result }] : result);
