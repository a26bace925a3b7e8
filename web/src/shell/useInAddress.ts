import { useNavigate, useSearch } from "@tanstack/react-router";

/** One parameter of the address, and a function that sets or removes it. */
export function useInAddress(name: string) {
  const [address, navigate] = [useSearch({ strict: false }), useNavigate()];
  const set = (value?: string) => navigate({ to: ".", search: (current) => ({ ...current, [name]: value }) });
  return [address[name], set] as const;
}
