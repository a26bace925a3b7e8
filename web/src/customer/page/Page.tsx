import { useQuery } from "@tanstack/react-query";
import { Clock } from "lucide-react";
import { useEffect, useState } from "react";
import { CustomerView } from "../CustomerView";
import { brandColors } from "../colors";
import { Empty } from "../parts";
import { readSession } from "../reads";
import type { Session } from "../source";
import { ownSource } from "./ownSource";
import type { Tokens } from "./tokens";

export function Page({ project, tokens, embedded }: { project: string; tokens: Tokens; embedded: boolean }) {
  const [ended, setEnded] = useState(false);
  const [source] = useState(() => ownSource(project, tokens, () => setEnded(true)));
  const brand = useQuery({ ...readSession(source), enabled: !ended }).data?.brand;
  return (
    <main className="ca-theme" style={brand && brandColors(brand.color)}>
      <Masthead brand={brand} />
      {ended ? <Ended product={brand?.name} embedded={embedded} /> : <CustomerView source={source} />}
    </main>
  );
}

function Masthead({ brand }: { brand?: Session["brand"] }) {
  const [brokenLogo, setBrokenLogo] = useState<string>();
  const title = brand?.name ? `${brand.name} activity` : "Your activity";
  const logo = brand?.logo === brokenLogo ? undefined : brand?.logo;
  useEffect(() => {
    document.title = title;
    document.querySelector("link[rel=icon]")?.setAttribute("href", logo ?? "data:,");
  }, [title, logo]);
  return (
    <header className="masthead">
      {logo && <img src={logo} alt="" onError={() => setBrokenLogo(logo)} />}
      {!logo && brand?.name && <span aria-hidden>{[...brand.name][0]}</span>}
      <h1>{title}</h1>
    </header>
  );
}

function Ended({ product, embedded }: { product?: string; embedded: boolean }) {
  return (
    <div className="ca-card" role="alert">
      {embedded ? (
        <Empty icon={Clock} title="Your session has ended" action={["Try again", () => location.reload()]}>
          Sign in again to see your activity.
        </Empty>
      ) : (
        <Empty icon={Clock} title="This link has expired">
          To keep your activity private, a link works only for a short while. Open it again from{" "}
          {product || "the site that sent you here"} to get a new one.
        </Empty>
      )}
    </div>
  );
}
