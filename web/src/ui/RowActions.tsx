import { Button } from "./Button";

export function RowActions({ name, onEdit, onDelete }: { name: string; onEdit?: () => void; onDelete?: () => void }) {
  return Object.entries({ Edit: onEdit, Delete: onDelete }).map(
    ([verb, act]) =>
      act && (
        <Button key={verb} look="quiet" aria-label={`${verb} ${name}`} onClick={act}>
          {verb}
        </Button>
      ),
  );
}
