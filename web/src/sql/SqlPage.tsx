export const SqlPage = () => null;
