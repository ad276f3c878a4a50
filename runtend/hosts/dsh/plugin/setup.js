// Reads what `runtend install` puts beside this file. Added with `dsh plugin add`, we have runtend write it elsewhere.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const SETUP_MS = 20_000;

/** Returns `config` with `python`, `home`, the link's `args`, its `rowTypes`, the tools' `manifest` and the `tap`. */
export function completeConfig(config) {
  const found = findSetup(config);
  const { args, rowTypes, ...manifest } = JSON.parse(readFileSync(join(found.folder, "tools.json"), "utf8"));
  return { ...found, ...config, args, rowTypes, manifest, tap: join(found.folder, "tap.sh") };
}

function findSetup(config) {
  if (config?.python) return { folder: dirname(fileURLToPath(import.meta.url)) };

  const options = { encoding: "utf8", timeout: SETUP_MS, windowsHide: true };
  return JSON.parse(execFileSync(config?.command ?? "runtend", ["dsh-setup"], options));
}
