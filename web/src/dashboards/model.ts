import type { components } from "../api/schema";

type Schemas = components["schemas"];

export type Saved = Schemas["Dashboard"];
export type Draft = Omit<Saved, "id" | "version" | "author" | "updated">;
export type Panel = Schemas["DashboardPanel"];
export type PanelQuery = Schemas["PanelQuery"];
export type Variable = Schemas["DashboardVariable"];
export type PanelType = NonNullable<Panel["type"]>;
export type SignalName = NonNullable<PanelQuery["signal"]>;
