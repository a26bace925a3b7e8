export { AlertPage } from "./AlertPage";
export { AlertsPage } from "./AlertsPage";
export { EditAlertPage, NewAlertPage } from "./editor/EditorPage";
export { HistoryPage } from "./History";
export { SilencesPage } from "./Silences";
