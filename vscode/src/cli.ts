// `hangproof ide`, which does all the reading and writing of launch.json.

import { execFile } from "node:child_process";

const TIMEOUT_MILLIS = 30_000;

/** A line of `hangproof ide --json`. */
export interface Configuration {
  name: string;
  on: boolean;
  flag: string | null;
}

export async function list(executable: string, folder: string): Promise<Configuration[]> {
  const lines = (await ide(executable, folder, ["--json"])).split("\n");
  return lines.filter((line) => line !== "").map((line) => JSON.parse(line) as Configuration);
}

export async function switchOn(executable: string, folder: string, name: string, options: string[]): Promise<void> {
  await ide(executable, folder, ["on", `--name=${name}`, ...options]);
}

export async function switchOff(executable: string, folder: string, name: string): Promise<void> {
  await ide(executable, folder, ["off", `--name=${name}`]);
}

function ide(executable: string, folder: string, words: string[]): Promise<string> {
  // A relative path in an option counts from the folder.
  const settings = { cwd: folder, timeout: TIMEOUT_MILLIS };
  return new Promise((resolve, reject) => {
    execFile(executable, ["ide", ...words, "--only=vscode"], settings, (error, stdout, stderr) => {
      if (error === null) {
        resolve(stdout);
      } else if (typeof error.code === "string") {
        reject(new Error(`hangproof: cannot run ${executable} (${error.code}); install it, or set hangproof.path`));
      } else {
        reject(new Error(stderr.trim() || error.message));
      }
    });
  });
}
