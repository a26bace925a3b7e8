export { CallPage } from "./CallPage";
export { CallsPage } from "./CallsPage";
export { ConversationPage } from "./ConversationPage";
export { OverviewPage } from "./overview/OverviewPage";
