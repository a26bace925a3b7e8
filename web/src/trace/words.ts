import { elapsedText } from "../time/format";
import type { Part } from "./trace";

export const lengthText = (ns: number) => elapsedText(ns / 1e6);

export const offsetText = (ns: number) => (ns < 0 ? "−" : "+") + lengthText(Math.abs(ns));

export const serviceText = (name: string) => name || "(no service)";

export function ownerText({ kind, name }: Part): string {
  return {
    service: serviceText(name),
    database: name || "a database",
    queue: name ? `queue ${name}` : "a queue",
    call: name ? `calls to ${name}` : "outside calls",
    network: "the network",
    skew: "clock skew",
    untraced: "untraced gaps",
  }[kind];
}
