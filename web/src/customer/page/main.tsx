import "./page.css";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { joinHost } from "./host";
import { Page } from "./Page";
import { tokensOfHost, tokensOfLink } from "./tokens";

const project = String(Number(location.pathname.split("/")[2]));
const fragment = new URLSearchParams(location.hash.slice(1));
const host = joinHost(fragment);
const tokens = host ? tokensOfHost(host) : tokensOfLink(fragment);

createRoot(document.getElementById("page") as HTMLElement).render(
  <QueryClientProvider client={new QueryClient()}>
    <Page project={project} tokens={tokens} embedded={host !== undefined} />
  </QueryClientProvider>,
);
