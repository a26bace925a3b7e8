import { useProject } from "../api/session";
import type { Query } from "../shell/address";
import { explorerPaths, useCarried } from "../shell/carried";

export interface Customer {
  customer: string;
  environment: string;
}

/** Where the pages about customers are. */
export function useTargets() {
  const [project, carried] = [String(useProject().id), useCarried()];
  const params = { project };
  return {
    customers: () => ({ to: "/projects/$project/customers", params, search: carried }) as const,
    customer: ({ customer, environment }: Customer) =>
      ({ to: "/projects/$project/customer", params, search: { ...carried, id: customer, environment } }) as const,
    events: (search: Query = {}) =>
      ({ to: explorerPaths.activity, params, search: { ...carried, ...search } }) as const,
    settings: () =>
      ({ to: "/projects/$project/settings/$section", params: { project, section: "customer-page" } }) as const,
  };
}
