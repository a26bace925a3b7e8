export { CustomerPage } from "./CustomerPage";
export { CustomersPage } from "./CustomersPage";
export { EventsPage } from "./EventsPage";
