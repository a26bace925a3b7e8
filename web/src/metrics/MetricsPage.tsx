export const MetricsPage = () => null;
