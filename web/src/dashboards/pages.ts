export const DashboardsPage = () => null;
export const DashboardPage = () => null;
