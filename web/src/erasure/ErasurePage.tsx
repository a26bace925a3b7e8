import { Link } from "@tanstack/react-router";
import { useProject } from "../api/session";
import { Ordered } from "../jobs/cells";
import { Progress } from "../jobs/Progress";
import { useInAddress } from "../shell/useInAddress";
import { Period } from "../time/Period";
import { Dialog } from "../ui/Dialog";
import { Paged } from "../ui/Paged";
import { Section } from "../ui/Section";
import { Loaded } from "../ui/States";
import { Table } from "../ui/Table";
import { countText } from "../ui/text";
import { Order } from "./Order";
import { Outcome, targetText } from "./Outcome";
import { useErasure, useErasures } from "./useErasures";

export function ErasurePage() {
  const project = useProject().id;
  const [open, setOpen] = useInAddress("erasure");
  const erasures = useErasures({ project });
  return (
    <>
      <Order />
      <Section title="Erasures" lead="Neither this list nor a receipt keeps the search or the customer's name.">
        <Paged query={erasures}>
          {(rows) => (
            <Table
              label="Erasures"
              rows={rows}
              rowKey={({ id }) => id}
              empty="Nothing has been erased."
              columns={[
                {
                  title: "Of",
                  cell: (erasure) => (
                    <>
                      <div>
                        <Link to="." search={{ erasure: String(erasure.id) }} className="job-link">
                          {targetText(erasure)}
                        </Link>
                      </div>
                      <small>{erasure.kind === "search" && <Period {...erasure} />}</small>
                    </>
                  ),
                },
                { title: "State", cell: (erasure) => <Progress {...erasure} error={erasure.cause} /> },
                { title: "Events", kind: "number", cell: ({ receipt }) => receipt && countText(receipt.total) },
                { title: "Ordered", cell: ({ ordered, author }) => <Ordered time={ordered} author={author} /> },
              ]}
            />
          )}
        </Paged>
      </Section>
      {open && <ErasureDialog id={Number(open)} onClose={() => setOpen()} />}
    </>
  );
}

function ErasureDialog({ id, onClose }: { id: number; onClose: () => void }) {
  const project = useProject().id;
  const { erasure, title } = useErasure({ project }, id);
  return (
    <Dialog title={title} wide onClose={onClose}>
      <Loaded query={erasure}>{(erasure) => <Outcome erasure={erasure} reach={{ project }} />}</Loaded>
    </Dialog>
  );
}
