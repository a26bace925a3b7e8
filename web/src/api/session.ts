import { useSuspenseQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, type Reply } from "./client";
import { read } from "./queries";

export type Session = Reply<"get", "/session">;
export type Project = Session["projects"][number];
export type Role = Project["role"];

export const sessionQuery = read("/session", {});

export const useSession = () => useSuspenseQuery(sessionQuery).data;

export const ProjectContext = createContext<Project | undefined>(undefined);

/** The project in the address, with the user's role in it. */
export function useProject(): Project {
  const project = use(ProjectContext);
  if (!project) throw new Error("this page is outside a project");
  return project;
}

export function useOrganisation() {
  const { organisation } = useProject();
  const found = useSession().organisations.find(({ id }) => id === organisation);
  if (!found) throw new Error("this project is outside your organisations");
  return found;
}

/** The admins of the first organisation look after the whole server. */
export const useIsOperator = () => useSession().organisations.some(({ id, role }) => id === 1 && role === "admin");

export const singleSignOnUrl = (next: string) => `/api/v1/sso/start?${new URLSearchParams({ next })}`;

export async function signOut() {
  await api.delete("/session", {});
  sessionStorage.clear();
  location.assign("/sign-in");
}
