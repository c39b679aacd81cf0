// Answers each JSON list of commands with cc-safety-net's verdicts and times. Nothing is run.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { checkCommand } = await import(pathToFileURL(`${process.argv[2]}/cc-safety-net/dist/api.js`));
const cwd = process.cwd();

function judge(command) {
  const start = process.hrtime.bigint();
  const { kind } = checkCommand({ command, cwd });
  return { verb: kind, ns: Number(process.hrtime.bigint() - start) };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(JSON.parse(line).map(judge)));
}
