import { useOrganisation, useProject } from "../api/session";

/** The pages of settings that the user may see. */
export function useSections() {
  const { role, services } = useProject();
  const runsOrganisation = useOrganisation().role === "admin";
  const sections = [
    { section: "project", title: "Project", group: "This project", shown: true },
    { section: "pipeline", title: "Pipeline", group: "This project", shown: !services },
    { section: "keys", title: "Ingest keys", group: "This project", shown: role !== "viewer" && !services },
    { section: "errors", title: "Error tracking", group: "This project", shown: role !== "viewer" && !services },
    { section: "tokens", title: "Service tokens", group: "This project", shown: role === "admin" },
    { section: "channels", title: "Alert channels", group: "This project", shown: true },
    { section: "analysts", title: "SQL analysts", group: "This project", shown: role === "admin" },
    { section: "retention", title: "Retention", group: "Stored data", shown: true },
    { section: "usage", title: "Usage", group: "Stored data", shown: !services },
    { section: "erasure", title: "Erasure", group: "Stored data", shown: role === "admin" },
    { section: "jobs", title: "Jobs", group: "Stored data", shown: true },
    { section: "providers", title: "Providers", group: "LLM calls", shown: role !== "viewer" && !services },
    { section: "prices", title: "Prices", group: "LLM calls", shown: !services },
    { section: "budgets", title: "Budgets", group: "LLM calls", shown: !services },
    { section: "customer-page", title: "Customer's page", group: "Customer activity", shown: true },
    { section: "categories", title: "Failure categories", group: "Customer activity", shown: true },
    { section: "context", title: "Context and stages", group: "Customer activity", shown: true },
    { section: "members", title: "Members", group: "This organisation", shown: runsOrganisation },
    { section: "audit", title: "Audit log", group: "This organisation", shown: runsOrganisation },
    { section: "organisation", title: "Organisation", group: "This organisation", shown: runsOrganisation },
    { section: "account", title: "Account", group: "You", shown: true },
  ] as const;
  return sections.filter(({ shown }) => shown);
}
