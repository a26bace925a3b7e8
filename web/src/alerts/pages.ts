export const AlertsPage = () => null;
export const NewAlertPage = () => null;
export const HistoryPage = () => null;
export const SilencesPage = () => null;
export const AlertPage = () => null;
export const EditAlertPage = () => null;
