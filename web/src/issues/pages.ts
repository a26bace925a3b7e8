import "./list.css";
import "./issue.css";

export { ErrorsPage } from "./ErrorsPage";
export { EventPage } from "./EventPage";
export { IssuePage } from "./IssuePage";
export { IssuesPage } from "./IssuesPage";
