import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { restoreCommand } from "./restore";

test.each(["s3://bucket/prefix", "/mnt/my backups", "/mnt/it's $(echo here) `echo too`; *"])(
  "a shell takes %s as it is",
  (destination) => {
    const script = `plimsoll() { printf %s "$2"; }; ${restoreCommand({ destination, id: "1" })}`;
    expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(destination);
  },
);
